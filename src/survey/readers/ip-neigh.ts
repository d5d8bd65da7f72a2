import { append, unique } from "../../model/collections.js";
import type { Reader } from "./reader.js";
import { guid } from "./values.js";

export const ipNeigh: Reader = {
  name: "ip neigh",
  command: /^ip (?:-\S+ )*n(?!et)/,
  starts: /^[0-9a-f.:]+ dev \S+ (?:lladdr |FAILED|INCOMPLETE)/,
  read(lines) {
    const guids = new Map<string, string[]>();
    for (const line of lines) {
      const [, name, ending] = / dev (\S+) lladdr (?:\w\w:){12}((?:\w\w:){7}\w\w)\b(?! FAILED)/.exec(line) ?? [];
      const portGuid = guid(ending);
      if (name && portGuid) append(guids, name, portGuid);
    }
    return { neighbours: Object.fromEntries([...guids].map(([name, seen]) => [name, unique(seen)])) };
  },
};
