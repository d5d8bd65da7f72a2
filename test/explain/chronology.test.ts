import { expect, test } from "vitest";
import { LogReader } from "../../src/explain/log-reader.js";

const NO_MEMORY = "UCX ERROR ibv_reg_mr() failed: Cannot allocate memory";
const NO_GID = "UCX ERROR Invalid gid[5] on mlx5_4:1";
const at = (second, words) => `[${1790000000 + second}.500000] [a1:7:0] md.c:1 ${words}`;
const on = (time, words) => `[2026-03-01 ${time}] ${words}`;

function causesOf(...files) {
  const reader = new LogReader();
  for (const [index, lines] of files.entries()) {
    reader.write(`rank${index}.log`, Buffer.from(`${lines.join("\n")}\n`));
    reader.end(`rank${index}.log`);
  }
  return reader.report().diagnoses.map(({ cause }) => cause);
}

test("of two faults the one with the earlier time leads, wherever it stands", () => {
  expect(causesOf([at(9, NO_GID), at(2, NO_MEMORY)])[0]).toBe("memlock-limit");
  expect(causesOf([at(9, NO_GID)], [at(2, NO_MEMORY)])[0]).toBe("memlock-limit");
});

test("a repeat in a later file may be the earliest", () => {
  expect(causesOf([at(5, NO_GID), at(9, NO_MEMORY)], [at(2, NO_MEMORY)])[0]).toBe("memlock-limit");
});

test("within a second, or by two clocks, the order of the lines stands", () => {
  expect(causesOf([at(2, NO_GID), at(2, NO_MEMORY).replace(".5", ".1")])[0]).toBe("gid-mismatch");
  expect(causesOf([at(2, NO_GID), on("04:00:00", NO_MEMORY)])[0]).toBe("gid-mismatch");
});

test("an ending in another file follows from a fault only if it is later", () => {
  const ending = (time) => [on(time, "terminate: std::bad_alloc")];
  expect(causesOf(ending("04:00:09"), [on("04:00:05", NO_GID)])).not.toContain("not-fabric");
  expect(causesOf(ending("04:00:01"), [on("04:00:05", NO_GID)])).toContain("not-fabric");
});

test("a date that does not exist is no time", () => {
  expect(causesOf([on("04:00:00", NO_GID), `2026-00-00 03:00:00 ${NO_MEMORY}`])[0]).toBe("gid-mismatch");
});
