// Boots a lab of two hosts and times one Soft-RoCE rail with this library and with perftest, turn and turn about.
// Build first. Usage: node bench/rdma.mjs [ROUNDS]
import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { connect, listen } from "../dist/rdma.js";

const SELF = import.meta.filename;
const [CLIENT, SERVER, PORT, TOKEN] = ["10.1.0.1", "10.1.0.2", 18_600, "bench"];
const [ROUND_TRIPS, WRITES] = [500, 400];
const WAIT = { timeoutMs: 120_000 };
const PERFTEST = {
  latency: ["ib_send_lat", "-s", "8", "-n", `${ROUND_TRIPS}`],
  bandwidth: ["ib_write_bw", "-s", "65536", "-n", `${WRITES}`],
};

async function perftest(kind, ...server) {
  const [program, ...args] = PERFTEST[kind];
  return (await promisify(execFile)(program, [...args, "-d", "rxe0", "-x", "1", "-F", ...server])).stdout;
}

async function serve() {
  const listener = listen({ addresses: [SERVER], port: PORT, token: TOKEN, ...WAIT });
  console.log("listening");
  const channel = await listener.accept();
  listener.close();
  for (;;) {
    const order = Buffer.from(await channel.receive()).toString();
    if (order === "end") return channel.close();
    await (order === "respond" ? channel.respond() : perftest(order));
  }
}

/** The row of figures. The client fails until its server listens. */
async function perftestRow(kind, tries = 20) {
  await sleep(500);
  try {
    const [row] = /^ *\d+ +\d+ +[\d.]+ .*$/m.exec(await perftest(kind, "10.0.0.2"));
    return row.trim().split(/\s+/).map(Number);
  } catch (error) {
    if (tries === 1) throw error;
    return perftestRow(kind, tries - 1);
  }
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function report(title, ours, theirs, meets, target) {
  const ratio = median(ours) / median(theirs);
  const list = (values) => values.map((value) => value.toFixed(1)).join(" ");
  console.log(`${title}\n  wireup    ${list(ours)}\n  perftest  ${list(theirs)}`);
  console.log(`  ratio of medians ${ratio.toFixed(2)}, target ${target}: ${meets(ratio) ? "met" : "MISSED"}`);
  if (!meets(ratio)) process.exitCode = 1;
}

async function measure(rounds) {
  const server = spawn("ssh", ["node2", process.execPath, SELF, "serve"], { stdio: ["ignore", "pipe", "inherit"] });
  await once(server.stdout, "data", { signal: AbortSignal.timeout(WAIT.timeoutMs) });
  const channel = await connect({ rails: [{ source: CLIENT, address: SERVER, port: PORT }], token: TOKEN, ...WAIT });
  const after = (order, action) => channel.send(Buffer.from(order)).then(action);
  const latency = (iterations) => after("respond", () => channel.pingPong({ iterations }));
  const bandwidth = () => after("respond", () => channel.writeStream({ iterations: WRITES }));

  // Under the emulator V8 takes seconds to compile the loops.
  await latency(3000);
  await bandwidth();
  const [ourUs, theirUs, ourMBps, theirMBps] = [[], [], [], []];
  for (let round = 0; round < rounds; round++) {
    ourUs.push((await latency(ROUND_TRIPS)).medianUs);
    theirUs.push((await after("latency", () => perftestRow("latency")))[4]);
    ourMBps.push((await bandwidth()).megabytesPerSecond);
    // The column of millions of messages a second has the most digits.
    theirMBps.push((await after("bandwidth", () => perftestRow("bandwidth")))[4] * 65_536);
  }
  await after("end", () => channel.close());
  report("Median latency of 8 bytes, µs", ourUs, theirUs, (ratio) => ratio <= 1.3, "at most 1.3");
  report("Bandwidth of 64 KiB writes, MB/s", ourMBps, theirMBps, (ratio) => ratio >= 0.9, "at least 0.9");
}

const [role = "7", rounds] = process.argv.slice(2);
if (role === "serve") await serve();
else if (role === "measure") await measure(Number(rounds));
else {
  const lab = `${import.meta.dirname}/../lab/lab.sh`;
  process.exitCode = spawnSync(lab, [process.execPath, SELF, "measure", role], { stdio: "inherit" }).status ?? 1;
}
