import type { NumberArray, Reduction } from "../types.js";

/** The operators work alike on numbers and on bigints, so one type stands for every array. */
type Numbers = Float64Array;
type Kernel = (result: Numbers, a: Numbers, b: Numbers) => void;

const isWord = (array: NumberArray): boolean => array instanceof Int32Array || array instanceof Uint32Array;

/** A loop for each operation, since V8 would not inline a callback that changes. A NaN on either side wins. */
const KERNELS: Record<Reduction, Kernel> = {
  sum(result, a, b) {
    for (let i = 0; i < result.length; i++) result[i] = (a[i] as number) + (b[i] as number);
  },
  product(result, a, b) {
    // The product of two 32-bit integers can exceed what a double holds exactly.
    if (isWord(result)) for (let i = 0; i < result.length; i++) result[i] = Math.imul(a[i] as number, b[i] as number);
    else for (let i = 0; i < result.length; i++) result[i] = (a[i] as number) * (b[i] as number);
  },
  min(result, a, b) {
    for (let i = 0; i < result.length; i++) {
      const x = a[i] as number;
      const y = b[i] as number;
      result[i] = x <= y || Number.isNaN(x) ? x : y;
    }
  },
  max(result, a, b) {
    for (let i = 0; i < result.length; i++) {
      const x = a[i] as number;
      const y = b[i] as number;
      result[i] = x >= y || Number.isNaN(x) ? x : y;
    }
  },
};

export const REDUCTIONS = Object.keys(KERNELS);

/** The arrays are of one type and length. Integers wrap around. */
export function reduceInto(result: NumberArray, a: NumberArray, b: NumberArray, op: Reduction): void {
  KERNELS[op](result as Numbers, a as Numbers, b as Numbers);
}
