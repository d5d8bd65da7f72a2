import type { Host } from "../../model/cluster.js";
import { assign } from "../fields.js";
import { capture, integer } from "../values.js";
import type { Reader } from "./reader.js";

type Limits = NonNullable<Host["limits"]>;

// As bash, dash, zsh, csh and /proc/PID/limits print them. The last gives bytes, and the others KiB.
const MEMLOCK = /^(?:max locked memory|locked memory|-l: locked-in-memory size|memorylocked) ?(?:\([^)]*\) ?)*(\w+)/i;
const OPEN_FILES = /^(?:(?:max )?open files|nofiles|-n: file descriptors|descriptors) ?(?:\([^)]*\) ?)*(\w+)/i;

export const ulimit: Reader = {
  name: "ulimit",
  command: /^(?:ulimit|limit)\b/,
  starts:
    /^(?:(?:real-time non-blocking time|core file size|max locked memory|open files) \(|Limit Soft Limit|Max (?:locked memory|open files) [\du]|(?:time|locked memory) ?\((?:seconds|kbytes)\)|-[tl]: (?:cpu time|locked-in)|(?:cputime|memorylocked) [\du])/,
  continues:
    /^(?:[\w :-]{1,40}(?:\([^)]*\) ?)+|Max [a-z ]+ \w+ |-\w[: ][\w :-]*|[a-z]+ )(?:\d+|unlimited)(?: [a-z]+)?$/,
  answers: /^(?:\d+|unlimited)$/,
  read(lines, { command }) {
    // Only the soft limit binds a rank.
    if (/ -\w*H/.test(command)) return {};
    const [answer = ""] = lines.filter((line) => this.answers?.test(line));
    const memlock = lines.find((line) => MEMLOCK.test(line));
    const openFiles = lines.find((line) => OPEN_FILES.test(line));
    const limits: Limits = {
      ...(/ -S?lS?\b/.test(command) && assign<Limits>({}, { memlockBytes: limit(answer, 1024) })),
      ...(/ -S?nS?\b/.test(command) && assign<Limits>({}, { openFiles: limit(answer, 1) })),
    };
    assign(limits, {
      memlockBytes: limit(capture(MEMLOCK, memlock), memlock?.startsWith("Max") ? 1 : 1024),
      openFiles: limit(capture(OPEN_FILES, openFiles), 1),
    });
    return Object.keys(limits).length > 0 ? { limits } : {};
  },
};

function limit(text: string | undefined, unit: number): Limits["memlockBytes"] {
  if (text === "unlimited") return text;
  const amount = integer(text);
  return amount === undefined ? undefined : amount * unit;
}
