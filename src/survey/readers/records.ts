// The layout that ibv_devinfo, ibstat and ibstatus share: a device, its fields, then each port with its own.
import type { Context } from "./reader.js";

/** The `key: value` lines of an adapter or of a port, by lower-case key. */
export type Fields = Map<string, string>;

export interface DeviceRecord {
  name: string;
  fields: Fields;
  /** `inferred`: its own line is missing, so its number is its place in the list. */
  ports: { number: number; fields: Fields; inferred?: true }[];
}

export interface RecordLayout {
  tool: string;
  /** Captures the device's name, and the port's number if the line has both. */
  device: RegExp;
  port: RegExp;
  /** Keys that a device has once, so that a repeat is another device's. */
  deviceKey?: RegExp;
  /** Keys that belong to a port. Where `grep` dropped the port's own line, they stand for it. */
  portKey: RegExp;
  portCountKey?: string;
  /** A key that every port has, near its end. */
  latePortKey: string;
}

/** Any remark means that the records are not all that the tool printed. */
export function readRecords(
  lines: readonly string[],
  layout: RecordLayout,
  context: Context,
): { records: DeviceRecord[]; remarks: string[] } {
  const records: DeviceRecord[] = [];
  const remarks: string[] = [];
  let open: DeviceRecord | undefined;
  for (const line of lines) {
    const [, name, ownPort] = layout.device.exec(line) ?? [];
    if (name) {
      open = { name, fields: new Map(), ports: ownPort ? [{ number: Number(ownPort), fields: new Map() }] : [] };
      records.push(open);
    } else if (open && !addLine(open, line, layout, context)) {
      remarks.push(`${layout.tool} lines after ${open.name} were left out, as their device or port is not named`);
      open = undefined;
    }
  }
  if (open && context.extent !== "part" && endsEarly(open, layout)) {
    remarks.push(`${layout.tool} output is cut short at ${open.name}`);
  }
  return { records, remarks };
}

/** Returns false for a line that may not be this device's. */
function addLine(record: DeviceRecord, line: string, layout: RecordLayout, context: Context): boolean {
  const number = layout.port.exec(line)?.[1];
  if (number !== undefined) return addPort(record, Number(number));
  const colon = line.indexOf(":");
  if (colon < 0) return true;
  const key = line.slice(0, colon).trim().toLowerCase();
  const value = line.slice(colon + 1).trim();
  if (!layout.portKey.test(key)) {
    if (record.fields.has(key) && layout.deviceKey?.test(key)) return false;
    record.fields.set(key, value);
    return true;
  }
  if (beginsPort(record, key)) {
    // Across a gap, the place in the list says nothing, unless there is only one port.
    if (context.interrupted && (record.ports.length > 0 || portCount(record, layout) > 1)) return false;
    record.ports.push({ number: record.ports.length + 1, fields: new Map(), inferred: true });
  }
  const fields = record.ports.at(-1)?.fields;
  if (!fields?.has(key)) fields?.set(key, value);
  return true;
}

function addPort({ ports }: DeviceRecord, number: number): boolean {
  if (ports.some((port) => port.number === number)) return false;
  ports.push({ number, fields: new Map() });
  return true;
}

/** Without their own lines, all ports begin with the same key. */
function beginsPort({ ports }: DeviceRecord, key: string): boolean {
  const last = ports.at(-1);
  return !last || (last.inferred === true && last.fields.keys().next().value === key);
}

function portCount({ fields }: DeviceRecord, { portCountKey = "" }: RecordLayout): number {
  return Number(fields.get(portCountKey) ?? 1);
}

function endsEarly(record: DeviceRecord, layout: RecordLayout): boolean {
  return record.ports.length < portCount(record, layout) || !record.ports.at(-1)?.fields.has(layout.latePortKey);
}
