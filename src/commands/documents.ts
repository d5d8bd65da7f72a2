import * as z from "zod";
import { messageOf, UsageError } from "../model/errors.js";
import { expandHosts } from "../model/hostlist.js";
import { Plan } from "../model/plan.js";
import { unsafeChange } from "../model/plan-safety.js";
import { Site } from "../model/site.js";
import { readText } from "./files.js";

/** Reads a saved plan, and refuses one that does more than a plan may. */
export async function readPlan(path: string): Promise<Plan> {
  const plan = await readDocument(path, Plan, "plan");
  const unsafe = unsafeChange(plan);
  if (unsafe) throw new UsageError(`refusing ${path}: it ${unsafe}`);
  return plan;
}

export async function readSite(path: string | undefined): Promise<Site> {
  if (path === undefined) return {};
  const site = await readDocument(path, Site, "site file");
  // A bad host list should not wait for the first finding to be noticed.
  for (const { hosts = "" } of site.accept ?? []) expandHosts(hosts);
  return site;
}

async function readDocument<T>(path: string, schema: z.ZodType<T>, kind: string): Promise<T> {
  const text = await readText(path);
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    throw new UsageError(`${path} is not a ${kind}: ${messageOf(error)}`);
  }
  const result = schema.safeParse(document);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const place = z.core.toDotPath(issue?.path ?? []);
  const hint = place === "schemaVersion" ? "; a newer wireup may have made it" : "";
  throw new UsageError(`${path} is not a valid ${kind}: ${place && `${place}: `}${issue?.message}${hint}`);
}
