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

declare module "*.page.css" {
  const text: string;
  export default text;
}

declare module "*.page.js" {
  const text: string;
  export default text;
}
