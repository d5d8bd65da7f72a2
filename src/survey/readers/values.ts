import type { Device, Port } from "../../model/device.js";
import type { Context, Facts } from "./reader.js";

/** Copies the fields that have a value, since an absent field means "not seen". */
export function assign<T extends object>(target: T, fields: { [K in keyof T]?: T[K] | undefined }): T {
  for (const key in fields) if (fields[key] !== undefined) target[key] = fields[key] as T[typeof key];
  return target;
}

export function capture(pattern: RegExp, text: string | undefined): string | undefined {
  return text === undefined ? undefined : pattern.exec(text)?.[1];
}

/** A leading decimal or `0x` number. A placeholder such as `0x1XX` is none. */
export function integer(text: string | undefined): number | undefined {
  const digits = capture(/^(0x[0-9a-f]{1,12}|\d{1,15})(?![\w.*])/i, text);
  return digits === undefined ? undefined : Number(digits);
}

export function decimal(text: string | undefined): number | undefined {
  const digits = capture(/^(\d{1,9}(?:\.\d+)?)/, text);
  return digits === undefined ? undefined : Number(digits);
}

/** From `0x0002c9030001a2b3` or `0002:c903:0001:a2b3`. All zeros is no GUID. */
export function guid(text: string | undefined): string | undefined {
  const digits = capture(/^(?:0x)?([0-9a-f]{16})\b/, text?.toLowerCase().replaceAll(":", ""));
  return digits === undefined || /^0+$/.test(digits) ? undefined : digits;
}

export function firmware(text: string | undefined): string | undefined {
  const version = capture(/^(\d+(?:[.-]\w+)+)(?: |$)/, text);
  return version === undefined || /^[0.]+$/.test(version) ? undefined : version;
}

/** From `PORT_ACTIVE (4)`, `Initializing` or `4: ACTIVE`. */
export function portState(text: string | undefined): Port["state"] {
  const word = capture(/^(?:\d: ?)?(?:port_)?(active|down|init|armed)/, text?.toLowerCase());
  return (word as Port["state"] | undefined) ?? "unknown";
}

const PHYSICAL_STATES = ["Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp", "LinkErrorRecovery"];

export function physicalState(text: string | undefined): string | undefined {
  const letters = text?.toLowerCase().replace(/[^a-z]/g, "");
  return PHYSICAL_STATES.find((state) => letters?.startsWith(state.toLowerCase()));
}

export function linkLayer(text: string | undefined): Port["linkLayer"] {
  if (/^(infiniband|ib\b)/i.test(text ?? "")) return "infiniband";
  return /^eth/i.test(text ?? "") ? "ethernet" : "unknown";
}

export function newPort(number: number): Port {
  return { number, state: "unknown", linkLayer: "unknown", netdev: null, gids: [] };
}

/** The port in a list of devices, added if it is new. */
export function portIn(devices: Device[], name: string, number: number): Port {
  const device = findOrAdd(devices, (known) => known.name === name, { name, ports: [] });
  return findOrAdd(device.ports, (known) => known.number === number, newPort(number));
}

export function findOrAdd<T>(items: T[], matches: (item: T) => boolean, fresh: T): T {
  const known = items.findLast(matches);
  if (!known) items.push(fresh);
  return known ?? fresh;
}

/** The word after a keyword, as iproute2 prints its attributes. */
export function wordAfter(words: readonly string[], keyword: string): string | undefined {
  const at = words.indexOf(keyword);
  return at < 0 ? undefined : words[at + 1];
}

/**
 * The devices of a tool that lists all unless it is given one. Without its command, a single device may be the answer
 * to such a question, but several cannot be.
 */
export function listing(devices: Device[], { command, extent }: Context, cutShort = false): Facts {
  const asked = devices.some(({ name }) => command.includes(name));
  const complete = !cutShort && !asked && (extent === "whole" || (extent === "unknown" && devices.length > 1));
  return { devices, ...(complete && { devicesComplete: true }) };
}
