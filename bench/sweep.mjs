// Connects all pairs of 4 lab hosts on 2 rails, by `wireup probe` and by a loop over rping, in one boot of the lab.
import { execFileSync, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const TARGET = 5;
const RUNS = 3;
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

if (!process.env.LAB_SSH_CONFIG) {
  const command = ["--local", process.execPath, fileURLToPath(import.meta.url)];
  const lab = spawnSync(path("../lab/lab.sh"), command, { stdio: "inherit", env: { ...process.env, LAB_HOSTS: "4" } });
  process.exit(lab.status ?? 1);
}

/** Runs a script on node1. */
function timed(script) {
  const start = performance.now();
  const ssh = ["-F", process.env.LAB_SSH_CONFIG, "node1", "bash -es"];
  const output = execFileSync("ssh", ssh, { input: script, encoding: "utf8", timeout: 240_000 });
  return { output, seconds: (performance.now() - start) / 1000 };
}

function wireup() {
  const options = "--hosts 'node[1-4]' --all-pairs --connect-only --engine native --json";
  const { output, seconds } = timed(`'${process.execPath}' '${path("../dist/wireup.js")}' probe ${options}`);
  const report = JSON.parse(output);
  if (report.links.filter(({ ok }) => ok).length !== 24) throw new Error(`not all 24 links passed: ${output}`);
  return { whole: seconds, ...report.seconds };
}

/** One pair at a time. The client does not sleep before it starts, and tries again if the server was not ready. */
function rping(ssh) {
  return timed(`for rail in 1 2; do for a in 1 2 3; do for ((b = a + 1; b <= 4; b++)); do
    ${ssh} -n node$b "timeout 30 rping -s -a 10.$rail.0.$b -C 1" >/dev/null 2>&1 &
    ${ssh} -n node$a "for try in \\$(seq 50); do timeout 30 rping -c -a 10.$rail.0.$b -C 1 && exit; done; exit 1" >/dev/null 2>&1
    wait
  done; done; done`).seconds;
}

const SHARED = "ssh -oControlPath=/tmp/sweep-%n";
timed(`for n in 1 2 3 4; do ${SHARED} -fMN node$n </dev/null >/dev/null 2>&1; done`);
wireup(); // Fills the guests' file caches.
const runs = Array.from({ length: RUNS }, () => ({ ...wireup(), open: rping(SHARED), logins: rping("ssh") }));
const median = (name) => runs.map((run) => run[name]).sort((a, b) => a - b)[RUNS >> 1];
const row = (name, what) => console.log(`${median(name).toFixed(2).padStart(7)} s  ${what}`);

console.log(`12 connections between 4 hosts on 2 rails; medians of ${RUNS} runs`);
row("tests", "wireup's sweep: connect, verify a small and a full-size message each way; agents already run");
row("open", "rping loop: start two programs for each pair, connect, ping once; ssh connections already open");
row("whole", "the whole wireup command: its own start, the survey, ssh logins, starting the agents, the sweep");
row("survey", "  of which the survey");
row("agents", "  of which starting the agents");
row("logins", "the whole rping loop, with two ssh logins for each pair; it is given the addresses");
const ratio = median("open") / median("tests");
console.log(`sweep against the loop, both without logins: ${ratio.toFixed(1)} times as fast (target: ${TARGET})`);
console.log(`whole command against the whole loop: ${(median("logins") / median("whole")).toFixed(1)} times as fast`);
process.exitCode = ratio >= TARGET ? 0 : 1;
