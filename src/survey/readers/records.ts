/** The `key: value` lines of an adapter or of a port, by lower-case key. */
export type Fields = Map<string, string>;

export interface DeviceRecord {
  name: string;
  fields: Fields;
  /** `inferred`: its own line is missing, so its number is its place in the list. */
  ports: { number: number; fields: Fields; inferred?: true }[];
}

export interface RecordLayout {
  /** Captures the device's name, and the port's number if the line has both. */
  device: RegExp;
  port: RegExp;
  /** Keys that belong to a port. Where `grep` dropped the port's own line, they stand for it. */
  portKey: RegExp;
}

/** Reads the layout that ibv_devinfo, ibstat and ibstatus share: a device, its fields, then each port with its own. */
export function readRecords(lines: readonly string[], layout: RecordLayout): DeviceRecord[] {
  const records: DeviceRecord[] = [];
  for (const line of lines) {
    const [, name, ownPort] = layout.device.exec(line) ?? [];
    if (name) records.push({ name, fields: new Map(), ports: [] });
    const record = records.at(-1);
    const number = name ? ownPort : layout.port.exec(line)?.[1];
    if (number) record?.ports.push({ number: Number(number), fields: new Map() });
    else if (record && !name) addField(record, line, layout.portKey);
  }
  return records;
}

function addField(record: DeviceRecord, line: string, portKey: RegExp): void {
  const colon = line.indexOf(":");
  if (colon < 0) return;
  const key = line.slice(0, colon).trim().toLowerCase();
  const value = line.slice(colon + 1).trim();
  if (!portKey.test(key)) {
    record.fields.set(key, value);
    return;
  }
  const port = record.ports.at(-1);
  if (port && !port.fields.has(key)) port.fields.set(key, value);
  else if (!port || port.inferred) {
    record.ports.push({ number: record.ports.length + 1, fields: new Map([[key, value]]), inferred: true });
  }
}

/** Whether the last record lacks a port that it announces, or its last port lacks a field that is always printed. */
export function endsEarly(records: readonly DeviceRecord[], portCountKey: string, lateKey: string): boolean {
  const last = records.at(-1);
  if (!last) return false;
  return last.ports.length < Number(last.fields.get(portCountKey) ?? 1) || !last.ports.at(-1)?.fields.has(lateKey);
}

export function cutShortRemark(tool: string, records: readonly DeviceRecord[]): string[] {
  return [`${tool} output is cut short at ${records.at(-1)?.name}`];
}
