import { READERS } from "../readers/index.js";

export interface Prompt {
  /** The host that the prompt names. */
  host?: string;
  typed: string;
}

export interface Command {
  /** Without `sudo`, `ssh`, the program's folder and any pipe. */
  text: string;
  /** Its output went through `grep`, `head` or the like. */
  filtered: boolean;
  /** The host that `ssh` ran it on. */
  host?: string;
  /** `pdsh`, `clush` or `srun` ran it, so that any `name:` in front of a line is a host. */
  parallel: boolean;
}

const PROMPTS = [
  // [alice@node1 ~]$, alice@node1:~/src$, alice@node1 ~ %, each perhaps behind (venv) or a time.
  /^(?:\([\w./ -]+\) ?|\[[\d: ]+\] ?)*\[?[\w.\\-]+@(?<host>[\w.-]+)(?:[: ][^$#%>\]]{0,200})?\]? ?[$#%>❯](?<typed>.*)/,
  // node1:~ #
  /^(?<host>[\w.-]+):[~/]\S* ?[$#>](?<typed> .*|$)/,
  /^(?:\([\w./ -]+\) ?)*(?:-?(?:ba|z|k)?sh-[\d.]+[$#]|(?:~\S*|\/\S*)? ?[$❯]|➜ \S+)(?<typed> .*|$)/,
];

// These also begin lines that are no prompts, so they count only in front of a known command.
const LOOSE_PROMPT =
  /^(?:\[?(?<host>[a-zA-Z][\w.-]*)\]?(?= ?[$#%>]))?[\w/~ ]{0,2}?[$#%>]* ?`?(?<typed>[\w/][^`]*?)`?:?$/;
const OTHER_COMMAND = /^(?:cat \S+$|hostname$|uname -|sh \S+\.sh$)/;
const HARMLESS_PIPE = /^(?:column|less|more|cat|tee|jq(?: \.)?$|dshbak|clubak)/;
const WRAPPER = /^(?:sudo(?: -\w+)*|time|env|\w+=\S*) /;
const PARALLEL = /^(?:pdsh|clush|srun|xdsh|psh) /;

export function readPrompt(line: string): Prompt | undefined {
  if (line.length > 1000) return undefined;
  for (const pattern of PROMPTS) {
    const groups = pattern.exec(line)?.groups;
    if (groups) return { host: hostIn(groups.host), typed: groups.typed?.trim() ?? "" };
  }
  if (!MENTIONS_TOOL.test(line)) return undefined;
  const { host, typed = "" } = LOOSE_PROMPT.exec(line)?.groups ?? {};
  const command = readCommand(typed);
  // `ibstat shows that the port is up` is a sentence.
  const plain =
    command.text.split(" ").filter((word) => /^[a-z]+:?$/i.test(word)).length <= (/^(?:ip|rdma) /.test(typed) ? 5 : 1);
  return plain && isKnown(command.text) && !/^\S+:/.test(typed) ? { host: hostIn(host), typed } : undefined;
}

const MENTIONS_TOOL =
  /(?:^|[ $#%>/`])(?:ib[vsdn]|show_gids|rdma |ip |ifconfig|u?limit|lspci|nvidia-smi|[a-z]+_info|mpi|cat |hostname|uname)/;

function isKnown(command: string): boolean {
  return OTHER_COMMAND.test(command) || READERS.some((reader) => reader.command.test(command));
}

function hostIn(name: string | undefined): string | undefined {
  return name === undefined || /^(?:localhost(?:\..*)?|bash|sh|root)$/.test(name) ? undefined : name;
}

export function readCommand(typed: string): Command {
  const [first = "", ...pipes] = typed.replace(/ ?\d?> ?\S+| # .*/g, "").split(/ ?\|&? ?/);
  const filtered = pipes.some((pipe) => !HARMLESS_PIPE.test(pipe));
  const parallel = PARALLEL.test(first);
  const [, host, remote] = /^ssh (?:-[ilopJF] \S+ |-\S+ )*(?:\S+@)?([\w.-]+) (.+)/.exec(first) ?? [];
  const words = (remote ?? first).replace(/["']/g, "").split(" ");
  const tails = words.map((_, at) => bare(words.slice(at).join(" ")));
  const text = (parallel ? tails.find(isKnown) : undefined) ?? tails[0] ?? "";
  return { text, filtered, host, parallel };
}

function bare(command: string): string {
  return WRAPPER.test(command) ? bare(command.replace(WRAPPER, "")) : command.replace(/^\S*\//, "");
}

const HEADING = /^[-=#*>[ ]*(?:(?:on|from|host|node|server):? )?(?<host>[a-z][a-z-]*\d[a-z\d.-]*)[-=#*<\]: ]*$/i;
const NO_HOST =
  /^(?:mlx|rxe|siw|hfi|qib|mthca|psm|ib\d|ibp|eth|en[ops]|bond|roce|rdma|ipv|v\d|nic\d|port|step|test|case)/i;

/** From `node01:`, `=== node01 ===`, `On node01:`, or the answer to `hostname`. */
export function hostInHeading(line: string): string | undefined {
  const host = HEADING.exec(line)?.groups?.host;
  return host && !NO_HOST.test(host) ? host : undefined;
}
