import type { ComponentChildren, VNode } from "preact";
import { clip, MOST_ITEMS, Omitted, type Parent } from "./parts.js";

const LONGEST_UNBROKEN = 28;

/** Holds what may be wider than a phone. The keyboard can scroll it. */
export function Wide({ label, children }: Parent & { label: string }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region must take the focus
    <section class="wide" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

interface TableProps {
  label: string;
  headings: readonly string[];
  rows: readonly (readonly ComponentChildren[])[];
  /** The columns that hold numbers. */
  figures?: readonly number[];
}

export function Table({ label, headings, rows, figures = [] }: TableProps): VNode {
  const align = (column: number): string | undefined => (figures.includes(column) ? "figure" : undefined);
  return (
    <>
      <Wide label={label}>
        <table class="data">
          <thead>
            <tr>
              {headings.map((heading, column) => (
                <th scope="col" class={align(column)}>
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, MOST_ITEMS).map((row) => (
              <tr>
                {row.map((cell, column) => (
                  <td
                    class={
                      align(column) ?? (typeof cell === "string" && cell.length > LONGEST_UNBROKEN ? "long" : undefined)
                    }
                  >
                    {typeof cell === "string" ? clip(cell, 300) : cell}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Wide>
      <Omitted amount={rows.length - MOST_ITEMS} noun="row" />
    </>
  );
}
