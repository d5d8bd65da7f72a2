import type { Setting } from "../../../model/setting.js";
import { byVersion } from "../../../model/version.js";
import { cInteger } from "../../settings.js";
import type { Settings } from "../../stack.js";

export const PREFIX = "OMPI_MCA_btl_openib_";

export interface Release {
  /** The type of the first queue in the built-in `receive_queues`. */
  firstQueue: "P" | "S";
  /** An MCA value that equals the built-in one counts as not set. */
  defaultCountsAsUnset: boolean;
  /** Send sizes that the user left alone shrink to fit the last queue. */
  shrinksSendSizes: boolean;
  refusesInfiniBand: boolean;
  /** The parameters that lift the test for equal subnet ids. */
  subnetWaivers: readonly string[];
}

export const releaseOf = byVersion<Release>([
  {
    since: "1.8",
    firstQueue: "P",
    defaultCountsAsUnset: true,
    shrinksSendSizes: false,
    refusesInfiniBand: false,
    subnetWaivers: [],
  },
  { since: "1.10", subnetWaivers: ["rroce_enable", "allow_different_subnets"] },
  { since: "2.0", firstQueue: "S", defaultCountsAsUnset: false, shrinksSendSizes: true },
  { since: "4.0", refusesInfiniBand: true },
]);

/** An empty value is as good as none. */
export function parameter(mca: Settings, name: string): Setting | undefined {
  const setting = mca.get(PREFIX + name);
  return setting?.value ? setting : undefined;
}

export function listParameter(mca: Settings, name: string): string[] | undefined {
  return parameter(mca, name)?.value.split(",").filter(Boolean);
}

/** MCA integers may end in k, m or g. */
export function integerParameter(mca: Settings, name: string): number | undefined {
  const value = parameter(mca, name)?.value;
  if (value === undefined) return undefined;
  return cInteger(value) * 1024 ** ("kmg".indexOf(value.slice(-1).toLowerCase()) + 1);
}

export function isOn(mca: Settings, name: string): boolean {
  const value = parameter(mca, name)?.value ?? "";
  return /^(t|true|enabled|yes|y)$/i.test(value) || cInteger(value) !== 0;
}
