import type { Device, Port } from "../../model/device.js";
import { assign, seen } from "../fields.js";
import { capture, decimal, firmware, guid, integer, linkLayerOf, physicalState, portState } from "../values.js";
import { deviceListing, newPort } from "./devices.js";
import type { Reader } from "./reader.js";
import { cutShortRemark, type DeviceRecord, endsEarly, type Fields, readRecords } from "./records.js";

const KEYS =
  "CA type|Number of ports|(?:Firmware|Hardware) version|(?:Node|System image|Port) GUID|Port \\d+|State|Physical state|Rate|Base lid|LMC|SM lid|Capability mask|Link layer";

const LAYOUT = {
  // `ibstat mlx5_0 1` puts a colon after CA.
  device: /^(?:CA|iWARP RNIC):? ['"`]?(?!type\b)([\w.-]+)['"`]?(?: |$)/,
  port: /^Port (\d{1,4}) ?:?$/,
  portKey: /^(state|physical state|rate|base lid|lmc|sm lid|capability mask|port guid|link layer)$/,
};

export const ibstat: Reader = {
  name: "ibstat",
  command: /^ibstat\b/,
  starts: /^(?:(?:CA|iWARP RNIC):? ['"`][\w.-]+['"`]|CA [a-z][\w.-]*\d$)/,
  continues: new RegExp(`^(?:(?:${KEYS}) ?:|ibpanic: |ibwarn: )`, "i"),
  heading: LAYOUT.device,
  lostHeading: (command) => capture(/^ibstat (\w[\w.-]*)(?: 1)?$/, command)?.replace(/.+/, "CA '$&'"),
  breaks: new RegExp(` (?=(?:${KEYS}):|CA ')`),
  tail: /^(?:0x[0-9a-f]+|[\d.]+|Active|Down|LinkUp|Polling|InfiniBand|Ethernet)$/,
  fragile: /^(?:CA type|Firmware version|Rate|Base lid|SM lid):/,
  read(lines, context) {
    const records = readRecords(lines, LAYOUT);
    const cutShort = context.extent !== "part" && endsEarly(records, "number of ports", "port guid");
    const panics = lines.filter((line) => line.startsWith("ibpanic"));
    const remarks = cutShort
      ? cutShortRemark("ibstat", records)
      : panics.map((line) => `ibstat stopped early: ${line}`);
    return { ...deviceListing(records.map(deviceOf), context, remarks.length > 0), remarks };
  },
};

function deviceOf({ name, fields, ports }: DeviceRecord): Device {
  const partId = integer(capture(/^MT(\d{4,5})\b/, fields.get("ca type")));
  return seen<Device>({
    name,
    ports: ports.map((port) => portOf(port.number, port.fields)),
    nodeGuid: guid(fields.get("node guid")),
    firmware: firmware(fields.get("firmware version")),
    vendorId: partId === undefined ? undefined : 0x2c9,
    partId,
  });
}

function portOf(number: number, fields: Fields): Port {
  const rate = decimal(fields.get("rate"));
  return assign(newPort(number), {
    state: portState(fields.get("state")),
    physicalState: physicalState(fields.get("physical state")),
    linkLayer: linkLayerOf(fields.get("link layer")),
    // Older releases print 2.5 as 2.
    rateGbps: rate === 2 ? 2.5 : rate || undefined,
    lid: integer(fields.get("base lid")),
    smLid: integer(fields.get("sm lid")),
    guid: guid(fields.get("port guid")),
  });
}
