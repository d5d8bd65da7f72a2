// Times `wireup explain` against grep on an NCCL debug log, and measures its peak memory on logs ten times as long.
// Usage: node bench/explain.mjs [MiB]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";

const MIB = 1024 * 1024;
const SIZE_MIB = Number(process.argv[2] ?? 512);
const TARGET = { timesGrep: 6, peakMib: 200 };
const ROUNDS = 3;
const HOSTS = 256;
const WIREUP = fileURLToPath(new URL("../dist/wireup.js", import.meta.url));
const PRINT_PEAK = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";

function signed(rank, words) {
  const host = `gpu${String((rank >> 3) % HOSTS).padStart(3, "0")}`;
  return `${host}:${4000 + rank}:${9000 + rank} [${rank % 8}] ${words}\n`;
}

/** What one rank prints with NCCL_DEBUG=INFO: its choices, its channels, then a line for each collective. */
function debugLines(rank) {
  const address = `10.1.${rank >> 11}.${(rank >> 3) % HOSTS}`;
  const ports = Array.from({ length: 8 }, (_, index) => `[${index}]mlx5_${index}:1/IB`).join(" ");
  const lines = [
    `Bootstrap : Using ib0:${address}<0>`,
    "NET/Plugin: No plugin found (libnccl-net.so)",
    `NET/IB : Using ${ports} [RO]; OOB ib0:${address}<0>`,
    "Using network IB",
    `comm 0x55d0c8a0 rank ${rank} nRanks 2048 nNodes ${HOSTS} localRanks 8 localRank ${rank % 8} MNNVL 0`,
  ];
  for (let channel = 0; channel < 32; channel++) {
    lines.push(`Channel ${channel}/0 : ${rank}[0] -> ${rank + 8}[0] [send] via NET/IB/${channel % 8}/GDRDMA`);
    lines.push(`Channel ${channel}/0 : ${rank}[0] -> ${rank + 1}[1] via P2P/CUMEM`);
  }
  for (let operation = 0; operation < 100; operation++) {
    const buffer = `0x7f${(rank * 7919 + operation * 104729).toString(16)}000`;
    lines.push(
      `AllReduce: opCount ${operation.toString(16)} sendbuff ${buffer} recvbuff ${buffer} count 1048576 datatype 7 op 0 root 0 comm 0x55d0c8a0 [nranks=2048] stream 0x55d0b710`,
    );
  }
  return lines.map((line) => signed(rank, `NCCL INFO ${line}`)).join("");
}

function errorLine(rank) {
  const peer = `10.${(rank >> 16) % 256}.${(rank >> 8) % 256}.${rank % 256}<${40_000 + (rank % 9999)}>`;
  return signed(
    rank,
    `net_ib.cc:1295 NCCL WARN NET/IB : Got completion from peer ${peer} with error 12, opcode 0, len 0, vendor err 129 (Recv)`,
  );
}

/** Every error line has another process and peer, which is the hard case for memory. */
function* log(linesOf, sizeMib) {
  for (let rank = 0, written = 0; written < sizeMib; written++) {
    let block = "";
    while (block.length < MIB) block += linesOf(rank++);
    yield block;
  }
  yield errorLine(0);
}

async function run(program, args, input) {
  const started = performance.now();
  const child = spawn(program, args, { env: { ...process.env, LC_ALL: "C" } });
  const [stdout, stderr] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
    input && pipeline(input, child.stdin),
  ]);
  return { seconds: (performance.now() - started) / 1000, stdout, stderr };
}

async function explain(path, input) {
  const { seconds, stdout, stderr } = await run(
    process.execPath,
    ["--import", PRINT_PEAK, WIREUP, "explain", "--json", path],
    input,
  );
  if (!stdout.includes("IBV_WC_RETRY_EXC_ERR")) throw new Error(`the last line's error was missed: ${stderr}`);
  return { seconds, peakMib: Number(stderr) / 1024 };
}

function judge(what, value, target, unit) {
  console.log(`${what}: ${value.toFixed(1)}${unit} (target ${target}${unit})`);
  if (!(value <= target)) process.exitCode = 1;
}

const folder = mkdtempSync(join(tmpdir(), "wireup-bench-"));
try {
  const path = join(folder, "nccl.log");
  await pipeline(
    log((rank) => debugLines(rank % 2048), SIZE_MIB),
    createWriteStream(path),
  );
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    rounds.push({ grep: await run("grep", ["-cE", "WARN|ERROR|[Ff]ail|[Aa]bort", path]), wireup: await explain(path) });
  }
  const [grep, wireup] = ["grep", "wireup"].map((name) => Math.min(...rounds.map((round) => round[name].seconds)));
  judge(
    `${SIZE_MIB} MiB in ${wireup.toFixed(2)} s, grep in ${grep.toFixed(2)} s`,
    wireup / grep,
    TARGET.timesGrep,
    "x",
  );
  judge("peak memory", Math.max(...rounds.map((round) => round.wireup.peakMib)), TARGET.peakMib, " MiB");
} finally {
  rmSync(folder, { recursive: true });
}
for (const [kind, linesOf] of [
  ["debug lines", (rank) => debugLines(rank % 2048)],
  ["errors", errorLine],
]) {
  const { seconds, peakMib } = await explain("-", log(linesOf, 10 * SIZE_MIB));
  judge(
    `peak memory, ${10 * SIZE_MIB} MiB of ${kind} piped in ${seconds.toFixed(0)} s`,
    peakMib,
    TARGET.peakMib,
    " MiB",
  );
}
