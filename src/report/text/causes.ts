import type { CauseEntry, CausesReport } from "../../model/causes-report.js";
import { paragraphs, table, wrap } from "./layout.js";
import type { Style } from "./style.js";

interface Part {
  label: string;
  text?: string;
  items?: string[];
  command?: string;
}

/** In the order of the terminal, the page and the manual. */
export function partsOf({ effect, reasons, confirm, confirmCommand, fix, reported, lookAlike }: CauseEntry): Part[] {
  return [
    { label: "What the job does", text: effect },
    { label: "Usual reasons", items: reasons },
    { label: "How to confirm", text: confirm, command: confirmCommand },
    { label: "Fix", text: fix },
    { label: "When it is reported", text: reported },
    { label: "Healthy look-alike", text: lookAlike },
  ];
}

export function renderCauses({ causes }: CausesReport, style: Style): string {
  if (style.verbose || causes.length === 1) return paragraphs(...causes.flatMap((cause) => entryBlocks(cause, style)));
  return paragraphs(table(causes.map(({ id, title }) => [id, title])), [
    style.faint("`wireup causes ID` describes one, and --verbose all."),
  ]);
}

function entryBlocks(cause: CauseEntry, style: Style): string[][] {
  return [
    [style.strong(`${cause.id}: ${cause.title}`), ...wrap(cause.meaning, "  ")],
    ...partsOf(cause).map(({ label, text, items = [], command }) => [
      style.strong(label),
      ...(text ? wrap(text, "  ") : []),
      ...items.flatMap((item) => wrap(item, "  - ")),
      // Never wrapped, so that it can be pasted.
      ...(command ? [`    ${command}`] : []),
    ]),
  ];
}
