import { posix } from "node:path";
import { count } from "../../model/text.js";
import { type Output, type Reading, readOutput, tidy } from "../readers/output.js";
import type { Context, Facts } from "../readers/reader.js";
import { readSysfs } from "../sysfs/index.js";
import { capture } from "../values.js";
import { settingsFileAt } from "./settings-files.js";
import type { Passage } from "./transcript.js";

const SYS_LINE = /^\/?(sys\/class\/(?:infiniband\w*|net)\/[^: ]+):(.*)/;

/** `unprompted` is the context of text with no command in front. */
export function readPassage({ command, lines, abrupt, hosts, byPrompt }: Passage, unprompted: Context): Output {
  const typed = command?.text ?? unprompted.command;
  const catted = command && !command.filtered ? capture(/^cat (\S+)$/, typed) : undefined;
  const file = catted && settingsFileAt(catted, `${lines.join("\n").trimEnd()}\n`);
  if (file) return only(posix.basename(catted), { files: [file] });
  const tidied = lines.map(tidy);
  const answer = answerTo(typed, tidied.filter(Boolean), hosts.length > 0 && !byPrompt);
  if (answer) return only(typed || "ssh", answer);
  // Nobody edits the output of a thousand hosts by hand.
  const whole = command ? typed !== "" : hosts.length > 0;
  const extent = command?.filtered ? "part" : whole ? "whole" : unprompted.extent;
  const sysFiles = new Map<string, string>();
  const others = tidied.filter((line) => {
    const [, path, value = ""] = SYS_LINE.exec(line) ?? [];
    if (path) sysFiles.set(path, value);
    return !path;
  });
  const output = readOutput(others, { command: typed, extent }, abrupt);
  if (sysFiles.size > 0) output.readings.push({ source: "sysfs", facts: readSysfs({ files: sysFiles }) });
  return output;
}

function only(source: string, facts: Facts): Output {
  return { readings: [{ source, facts }], strays: [] };
}

/** Answers of one line, which have no form of their own. */
function answerTo(typed: string, [line = "", ...more]: readonly string[], remote: boolean): Facts | undefined {
  if (more.length > 0) return undefined;
  if (remote && /^ssh: |^Permission denied \(|^Host key verification failed/.test(line)) return { unreachable: line };
  const kernel = /^uname -[ar]/.test(typed) ? capture(/^(?:Linux \S+ )?(\d+\.\d\S*)/, line) : undefined;
  if (kernel) return { kernel };
  return typed === "hostname" && /^[\w.-]+$/.test(line) ? { hostname: line } : undefined;
}

export function strayRemark(label: string, strays: readonly string[]): Reading[] {
  if (strays.length === 0) return [];
  const samples = strays.slice(0, 3).map((line) => `"${line.slice(0, 60)}"`);
  const remark = `${label}: ${count(strays.length, "line")} not understood: ${samples.join(", ")}`;
  return [{ source: label, facts: { remarks: [strays.length > 3 ? `${remark}, ...` : remark] } }];
}
