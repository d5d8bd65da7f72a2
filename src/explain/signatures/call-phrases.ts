/** The ways in which programs report a failure of a function that they name. */
export function failed(...functions: string[]): string[] {
  return functions.flatMap((name) => [
    `${name}*fail`,
    `${name}*error`,
    `fail*${name}`,
    `${name} err`,
    `error in ${name}`,
    `${name}: `,
    `${name}(): `,
    `${name}*returned`,
  ]);
}

/** The ways in which programs report the failure of a step that they describe. */
export function couldNot(...steps: string[]): string[] {
  return steps.flatMap((step) =>
    ["failed to", "unable to", "could not", "couldn't", "cannot"].map((verb) => `${verb} ${step}`),
  );
}
