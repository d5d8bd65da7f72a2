// Holds `wireup --version` to twice `node -e 0`, from dist/ and as the executable. Build both first.
import { execFileSync } from "node:child_process";

const ROUNDS = 41;
const MOST_RATIO = 2;
const COMMANDS = {
  "node -e 0": ["node", "-e", "0"],
  "dist/wireup.js": ["sh", "dist/wireup.js", "--version"],
  "build/wireup": ["build/wireup", "--version"],
};

// With this set, Node reads certificates as it starts, which would flatter the ratio.
delete process.env.NODE_EXTRA_CA_CERTS;

function elapsedMs([program, ...words]) {
  const start = performance.now();
  execFileSync(program, words);
  return performance.now() - start;
}

// The commands take turns, so that a change of load meets all alike.
const rounds = Array.from({ length: ROUNDS }, () => Object.values(COMMANDS).map(elapsedMs));
const medianMs = (column) => rounds.map((round) => round[column]).sort((a, b) => a - b)[ROUNDS >> 1];
const rows = Object.keys(COMMANDS).map((command, column) => ({
  command,
  medianMs: Number(medianMs(column).toFixed(1)),
  ratio: Number((medianMs(column) / medianMs(0)).toFixed(2)),
}));
console.table(rows);
console.log(`Target: a ratio of at most ${MOST_RATIO}`);
process.exitCode = rows.every(({ ratio }) => ratio <= MOST_RATIO) ? 0 : 1;
