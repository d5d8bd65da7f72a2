/** Whether two ports reach each other, and on what grounds. */
export interface Verdict {
  reach: "same" | "different" | "unknown";
  /** The facts fit one network although they prove nothing, or make two networks likely. */
  leaning?: "same" | "different";
  /** The path crosses a router. */
  routed?: boolean;
  why: string;
}

export const UNKNOWN: Verdict = { reach: "unknown", why: "the facts do not show their networks" };

export function fitsOneNetwork({ reach, leaning }: Verdict): boolean {
  return (leaning ?? reach) === "same";
}

export function isApart({ reach, leaning }: Verdict): boolean {
  return (leaning ?? reach) === "different";
}
