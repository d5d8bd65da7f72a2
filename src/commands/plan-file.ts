import { messageOf, UsageError } from "../model/errors.js";
import { Plan } from "../model/plan.js";
import { unsafeChange } from "../model/plan-safety.js";
import { readText } from "./files.js";

/** Reads a saved plan, and refuses one that does more than a plan may. */
export async function readPlan(path: string): Promise<Plan> {
  const text = await readText(path);
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    throw new UsageError(`${path} is not a plan: ${messageOf(error)}`);
  }
  const { data, error } = Plan.safeParse(document);
  if (!data) {
    const [issue] = error.issues;
    const hint = issue?.path[0] === "schemaVersion" ? "; a newer wireup may have made it" : "";
    throw new UsageError(
      `${path} is not a plan that this wireup can read: ${issue?.path.join(".")}: ${issue?.message}${hint}`,
    );
  }
  const unsafe = unsafeChange(data);
  if (unsafe) throw new UsageError(`refusing ${path}: it ${unsafe}`);
  return data;
}
