import type { Host } from "../../model/cluster.js";
import type { Reader } from "./reader.js";

type Paths = NonNullable<NonNullable<Host["gpus"]>[number]["paths"]>;

// Old drivers call SYS `SOC`.
const PATHS: Record<string, Paths[string]> = {
  PIX: "PIX",
  PXB: "PXB",
  PHB: "PHB",
  NODE: "NODE",
  SYS: "SYS",
  SOC: "SYS",
};

export const nvidiaTopo: Reader = {
  name: "nvidia-smi topo -m",
  command: /^nvidia-smi topo/,
  // A pasted header often keeps the `[4m` of its underlining.
  starts: /^(?:.?\[4m)?GPU0 (?:GPU1|NIC0|[a-z]\w+|CPU Affinity)/,
  continues:
    /^(?:\w+ (?:X|NV\d+|PIX|PXB|PHB|NODE|SYS|SOC)(?: |$)|(?:NIC )?Legend:|(?:X|NV#|PIX|PXB|PHB|NODE|SYS|SOC) = |NIC\d+: )/,
  read([header = "", ...lines]) {
    const columns = header.replace(/^.?\[4m| ?CPU Affinity.*/g, "").split(" ");
    const rows = lines.map((line) => line.split(" "));
    const legend = new Map(rows.map(([label = "", device]) => [label.slice(0, -1), label.endsWith(":") && device]));
    const gpus = rows
      .filter(([label = ""]) => /^GPU\d+$/.test(label))
      .map(([name = "", ...cells]) => {
        const paths = columns.flatMap((column, at): [string, Paths[string]][] => {
          const device = /^(?:GPU|NIC)\d+$/.test(column) ? legend.get(column) : column;
          const path = /^[A-Z]+$/.test(cells[at] ?? "") && PATHS[cells[at] ?? ""];
          return device && path ? [[device, path]] : [];
        });
        return paths.length > 0 ? { name, paths: Object.fromEntries(paths) } : { name };
      });
    const unnamed = columns.some((column) => /^NIC\d+$/.test(column) && !legend.get(column));
    return { gpus, remarks: unnamed ? ["nvidia-smi topo -m lacks the NIC legend that names its adapters"] : [] };
  },
};
