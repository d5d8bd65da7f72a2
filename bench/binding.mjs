// What the binding adds to one post and one poll, beside the same calls from C. Needs cc and libibverbs-dev.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { GCProfiler, getHeapStatistics } from "node:v8";
import { buildSync } from "esbuild";
import koffi from "koffi";

const [CALLS, ROUNDS, GOAL_NS] = [500_000, 9, 400];

const [stubFile, moduleFile] = ["binding.so", "work-queues.mjs"].map((name) => resolve("build", name));
mkdirSync("build", { recursive: true });
execFileSync("cc", ["-O2", "-shared", "-fPIC", "-o", stubFile, "bench/binding.c"]);
const entryPoints = ["src/rdma/native/work-queues.ts"];
buildSync({ entryPoints, outfile: moduleFile, bundle: true, format: "esm", platform: "node" });
const { WorkQueues } = await import(moduleFile);

const stub = koffi.load(stubFile);
const [context, qp, cq] = ["context", "qp", "cq"].map((name) => stub.symbol(name));
const queues = new WorkQueues({ context, qp, cq, inlineBytes: 64, memory: new Uint8Array(4096), localKey: 0 });
const fromC = stub.func("int post_and_poll(int count)");

let completed = 0;
const completions = { sent: () => completed++ };
function fromNode(count) {
  completed = 0;
  for (let call = 0; call < count; call++) {
    queues.postSend(0, 32);
    queues.poll(completions);
  }
  return completed;
}

/** CPU time, which other programs disturb less than the clock's. */
function nanosecondsEach(loop) {
  const before = process.cpuUsage();
  if (loop(CALLS) !== CALLS) throw new Error("a completion was lost");
  const { user, system } = process.cpuUsage(before);
  return ((user + system) * 1000) / CALLS;
}

function heapBytesEach(loop) {
  const profiler = new GCProfiler();
  profiler.start();
  const before = getHeapStatistics().used_heap_size;
  loop(CALLS);
  const grown = getHeapStatistics().used_heap_size - before;
  const freed = profiler
    .stop()
    .statistics.map((gc) => gc.beforeGC.heapStatistics.usedHeapSize - gc.afterGC.heapStatistics.usedHeapSize);
  return freed.reduce((sum, bytes) => sum + bytes, grown) / CALLS;
}

const rounds = Array.from({ length: ROUNDS }, () => [fromNode, fromC].map(nanosecondsEach));
const [nodeNs, cNs] = [0, 1].map((side) => rounds.map((round) => round[side]).sort((a, b) => a - b)[ROUNDS >> 1]);
const heapBytes = heapBytesEach(fromNode);
console.log(`One post and poll: ${nodeNs.toFixed(0)} ns from Node, ${cNs.toFixed(0)} ns from C (medians of ${ROUNDS})`);
console.log(
  `The binding adds ${(nodeNs - cNs).toFixed(0)} ns (goal: under ${GOAL_NS}) and allocates ${heapBytes.toFixed(2)} bytes`,
);
if (nodeNs - cNs >= GOAL_NS || heapBytes >= 1) process.exitCode = 1;
