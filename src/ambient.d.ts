/** Set by scripts/build.mjs. */
declare const WIREUP_VERSION: string;

declare module "*.sh" {
  const text: string;
  export default text;
}

declare module "*.tsv" {
  const text: string;
  export default text;
}
