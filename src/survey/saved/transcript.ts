import { stripVTControlCharacters } from "node:util";
import { expandHosts } from "../../model/hostlist.js";
import { LIMITS, limitExceeded } from "../../model/limits.js";
import { startsOutput, tidy } from "../readers/output.js";
import { type Command, readCommand, readPrompt } from "./prompts.js";

/** What one command printed on one host, or alike on several. */
export interface Passage {
  /** Empty where the text names no host. */
  hosts: string[];
  /** A prompt gave the name, which may be a container's or an alias. */
  byPrompt: boolean;
  command: Command | undefined;
  /** As they were, less quoting and host labels. */
  lines: string[];
  /** The file ends within its last line. */
  abrupt: boolean;
}

const QUOTING = /^(?: {0,3}(?:>|&gt;))+ ?/;
const LABEL = /^ {0,4}((?:[\w.,-]|\[[\d,-]+\])+):(?: |$)/;
const RULE = /^-{15,16}$/;
const BANNER = /^((?:[\w.,-]|\[[\d,-]+\])+)(?: \(\d+\))?$/;
const FAN_OUT_NOISE = /^(?:pdsh@\S+|clush|srun): /;
const OWN_START = /^(?:@wireup|ssh: )/;

/** Splits a paste by its prompts, `pdsh` labels and `clush -b` banners, a line at a time. */
export class Transcript {
  readonly passages: Passage[] = [];
  private current: Passage;
  private latest: Passage;
  private promptHost: string | undefined;
  private readonly labelled = new Map<string, Passage>();
  private readonly bytesByHost = new Map<string, number>();

  constructor(private readonly label: string) {
    this.current = this.latest = this.open([], undefined);
  }

  add(raw: string): void {
    const line = undress(raw);
    const text = tidy(line);
    if (RULE.test(text) && this.openBanner()) return;
    const [prefix, label] = (!startsOutput(text) && LABEL.exec(line)) || [];
    if (prefix && label && this.isHostLabel(label, text, line.slice(prefix.length))) {
      const passage = this.labelled.get(label) ?? this.open(hostsLabelled(label), this.current.command);
      this.labelled.set(label, passage);
      this.keep(passage, line.slice(prefix.length));
      return;
    }
    const prompt = startsOutput(text) || text.startsWith("|") ? undefined : readPrompt(text);
    if (!prompt) {
      this.keep(this.current, line);
      return;
    }
    const command = readCommand(prompt.typed);
    this.promptHost = prompt.host ?? this.promptHost;
    const host = command.host ?? (command.parallel ? undefined : this.promptHost);
    this.current = this.latest = this.open(host ? [host] : [], command, !command.host);
    this.labelled.clear();
  }

  /** `rest` is what follows the last line end. */
  end(rest: string): Passage[] {
    if (rest !== "") {
      this.add(rest);
      this.latest.abrupt = true;
    }
    return this.passages;
  }

  private isHostLabel(label: string, text: string, rest: string): boolean {
    if (this.labelled.has(label)) return true;
    if (FAN_OUT_NOISE.test(text) || (this.current.hosts.length > 0 && !this.current.byPrompt)) return false;
    if (this.current.command?.parallel && /\d/.test(label)) return true;
    // `Output: mlx5_0 port 1 ==> ib0` names no host.
    return !/^[A-Z][a-z]+$/.test(label) && (startsOutput(tidy(rest)) || OWN_START.test(rest));
  }

  /** Called at the rule that closes a banner, whose first two lines were taken for output. */
  private openBanner(): boolean {
    const [rule = "", names = ""] = this.current.lines.slice(-2).map(tidy);
    const hostList = BANNER.exec(names)?.[1];
    if (!RULE.test(rule) || !hostList || /^[A-Z][a-z]+$/.test(hostList)) return false;
    this.current.lines.splice(-2);
    this.current = this.open(expandHosts(hostList), this.current.command);
    return true;
  }

  private open(hosts: string[], command: Command | undefined, byPrompt = false): Passage {
    const passage = { hosts, byPrompt, command, lines: [], abrupt: false };
    this.passages.push(passage);
    return passage;
  }

  private keep(passage: Passage, line: string): void {
    const [host = ""] = passage.hosts;
    const bytes = (this.bytesByHost.get(host) ?? 0) + line.length + 1;
    if (bytes > LIMITS.hostOutputBytes)
      throw limitExceeded("hostOutputBytes", `${host} in ${this.label}`.replace(/^ in /, ""));
    this.bytesByHost.set(host, bytes);
    if (this.bytesByHost.size > LIMITS.hosts + 1) throw limitExceeded("hosts", this.label);
    passage.lines.push(line);
    this.latest = passage;
  }
}

/** Takes off what terminals, mail programs and web pages put on a line. */
function undress(raw: string): string {
  if (!/[^\t -%'-;=?-_a-~]|\*\*/.test(raw)) return raw;
  const line = stripVTControlCharacters(raw)
    .replace(/[\u200b\ufeff\r]/g, "")
    .replace(/\u00a0|&nbsp;/g, " ")
    .replace(QUOTING, "");
  // The collector frames text that must stay as it is.
  if (/^(?:\S+: )?\|.*[|+]$/.test(line)) return line;
  return line
    .replace(/^(\s*)(?:\*\*|`{1,3}(?!`|\w*\s*$))|(?:\*\*|(?<!`)`{1,3})(?<!^\s*`+)\s*$/g, "$1")
    .replace(/[‘’]/g, "'")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">");
}

/** `srun --label` gives task numbers. */
function hostsLabelled(label: string): string[] {
  return /^\d+$/.test(label) ? [`task${Number(label)}`] : expandHosts(label);
}
