// An absent field means "not seen", so facts never hold `undefined`, which would erase others when they merge.

/** Leaves out the fields that have no value. */
export function seen<T extends object>(facts: T): T {
  for (const key in facts) if (facts[key] === undefined) delete facts[key];
  return facts;
}

/** Copies the fields that have a value. */
export function assign<T extends object>(target: T, fields: Partial<T>): T {
  return Object.assign(target, seen(fields));
}

export function nonEmpty<T extends object>(collection: T): T | undefined {
  return Object.keys(collection).length > 0 ? collection : undefined;
}
