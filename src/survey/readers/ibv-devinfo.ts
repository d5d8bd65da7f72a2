import { canonicalGid, gidKind } from "../../model/address.js";
import type { Device, Gid, Port } from "../../model/device.js";
import { assign, nonEmpty, seen } from "../fields.js";
import { capture, decimal, firmware, guid, integer, linkLayerOf, physicalState, portState } from "../values.js";
import { deviceListing, newPort } from "./devices.js";
import type { Facts, Reader } from "./reader.js";
import { cutShortRemark, type DeviceRecord, endsEarly, type Fields, readRecords } from "./records.js";

const LAYOUT = {
  device: /^hca_id ?: ?([\w.-]+)/,
  port: /^port ?: ?(\d{1,4})\b/,
  portKey:
    /^(state|(max|active)_mtu|sm_lid|port_l(id|mc)|link_layer|active_(width|speed)|phys_state|gid_tbl_len|gid\[.*)$/,
};

const FAILURES: [RegExp, Facts["verbsFailure"]][] = [
  [/no userspace device-specific driver|couldn't load driver/, "no-driver"],
  [/^Failed to open device/, "denied"],
  [/^(No IB devices found|Failed to get IB devices list|0 HCAs found)/, "empty"],
];

export const ibvDevinfo: Reader = {
  name: "ibv_devinfo",
  command: /^ibv_devinfo\b/,
  starts: /^(?:hca_id ?:|No IB devices found|Failed to get IB devices list|Failed to open device$|libibverbs: )/,
  continues:
    /^(?:[a-z][a-z0-9]*(?:_\w+)+ ?:|(?:port|state|transport|flags|[a-z ]+ caps|completion timestamp_mask) ?:|GID\[|[A-Z][A-Z0-9_]+$|NO SUPPORT|Unknown flags|Device ports:|(?!ibv)[\w ]{1,40} not supported$|(?:maximum|core clock|tag matching|Scatter|C-VLAN|IP csum|Delay drop|vport)\b)/,
  heading: LAYOUT.device,
  lostHeading: (command) => capture(/ (?:-v?d ?|--ib-dev[= ])([\w.-]+)/, command)?.replace(/^/, "hca_id: "),
  breaks: / (?=(?:[a-z][a-z0-9]*(?:_\w+)+|port|state|transport): |GID\[)/,
  tail: /^(?:PORT_[A-Z_]+ \(\d\)|\(\d+\)|\d+(?: \(\d\))?|0x\w+|[\d.]+|[0-9a-f]*:[0-9a-f:.]+(?:, RoCE(?: v\d)?)?|(?:RoCE )?v[12]|(?:InfiniBand|Ethernet)(?: \(0\))?)$/,
  fragile: /^(?:hca_id|fw_ver|board_id|vendor_\w+|sm_lid|port_lid|port|max_(?:qp|qp_wr|cqe)) ?:/,
  read(lines, context) {
    const records = readRecords(lines, LAYOUT);
    const failure = FAILURES.find(([sign]) => lines.some((line) => sign.test(line)))?.[1];
    const cutShort = context.extent !== "part" && endsEarly(records, "phys_port_cnt", "port_lmc");
    const lastPort = records.at(-1)?.ports.at(-1)?.fields;
    // Only what follows a GID table shows that it ended.
    const tableIsWhole = (port: Fields): boolean =>
      context.extent !== "part" && (port !== lastPort || (context.extent === "whole" && gidLines(port).length > 0));
    const devices = records.map((record) => deviceOf(record, tableIsWhole));
    const facts = deviceListing(devices, context, cutShort || (devices.length === 0 && failure !== "empty"));
    return assign(facts, {
      devicesComplete: failure === "empty" || undefined,
      deviceOrderGuessed: false,
      libibverbs: true,
      verbsFailure: failure,
      remarks: cutShort ? cutShortRemark("ibv_devinfo", records) : undefined,
    });
  },
};

function deviceOf({ name, fields, ports }: DeviceRecord, tableIsWhole: (port: Fields) => boolean): Device {
  const limits = seen({
    maxQp: integer(fields.get("max_qp")),
    maxQpWr: integer(fields.get("max_qp_wr")),
    maxCqe: integer(fields.get("max_cqe")),
  });
  return seen<Device>({
    name,
    ports: ports.map((port) => portOf(port.number, port.fields, tableIsWhole(port.fields))),
    transport: transportOf(fields.get("transport")),
    nodeGuid: guid(fields.get("node_guid")),
    firmware: firmware(fields.get("fw_ver")),
    boardId: capture(/^(\w.*)/, fields.get("board_id")),
    vendorId: integer(fields.get("vendor_id")),
    partId: integer(fields.get("vendor_part_id")),
    provider: "present",
    access: "ok",
    limits: nonEmpty(limits),
  });
}

/** Goes by the number of `enum ibv_transport_type`, since vendors' builds print their own names for it. */
function transportOf(text: string | undefined): Device["transport"] {
  const number = capture(/\((-?\d)\)/, text);
  if (number === undefined) return undefined;
  return number === "0" ? "ib" : number === "1" ? "iwarp" : "other";
}

function portOf(number: number, fields: Fields, tableIsWhole: boolean): Port {
  const lanes = integer(capture(/^(\d+)X/, fields.get("active_width")));
  const laneGbps = decimal(capture(/^([\d.]+) ?Gbps/, fields.get("active_speed")));
  const entries = gidsOf(fields);
  const gids = entries.filter((gid): gid is Gid => gid !== undefined && gidKind(gid.gid) !== "empty");
  const verbose = fields.has("phys_state") || fields.has("active_speed");
  return assign(newPort(number), {
    state: portState(fields.get("state")),
    physicalState: physicalState(fields.get("phys_state")),
    linkLayer: linkLayerOf(fields.get("link_layer")),
    gids: gids.sort((a, b) => a.index - b.index),
    gidsComplete: (verbose && tableIsWhole && !entries.includes(undefined)) || undefined,
    rateGbps: lanes && laneGbps ? lanes * laneGbps : undefined,
    lanes,
    lid: integer(fields.get("port_lid")),
    smLid: integer(fields.get("sm_lid")),
    activeMtu: mtuOf(fields.get("active_mtu")),
    maxMtu: mtuOf(fields.get("max_mtu")),
  });
}

function mtuOf(text: string | undefined): number | undefined {
  return integer(capture(/^(256|512|1024|2048|4096)\b/, text));
}

function gidLines(fields: Fields): [string, string][] {
  return [...fields].filter(([key]) => key.startsWith("gid["));
}

/** An entry that was blanked out or cut off is `undefined`. */
function gidsOf(fields: Fields): (Gid | undefined)[] {
  const lines = gidLines(fields);
  const typed = lines.some(([, text]) => /, ?R/.test(text));
  return lines.map(([key, text]) => {
    const index = integer(capture(/(\d+)/, key));
    const address = capture(/^([^, ]+)/, text) ?? "";
    const gid = canonicalGid(address);
    const version = capture(/RoCE v([12])/, text);
    // Only RoCE v2 entries are shortened, and those are followed by their type.
    const cut = !text.includes(",") && (typed || address.length < 39);
    if (index === undefined || gid === undefined || cut) return undefined;
    return { index, gid, type: version === "1" ? "roce-v1" : version === "2" ? "roce-v2" : "unknown" };
  });
}
