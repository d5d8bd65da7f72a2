// node bench/survey.mjs [HOSTS] [ROUNDS]: a live survey against clush running the same collector, and with faulty hosts.
// Needs root, sshd and clush. Each host is a network namespace with its own sshd; all read one 8-adapter sysfs tree.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { writeFiles, writeRoceHost } from "../test/support/fake-root.js";

const [hostCount = 200, rounds = 3] = process.argv.slice(2).map(Number);
const TARGET_RATIO = 1.2;
const FANOUT = 64;
const DEADLINE_SECONDS = 30;
const WIREUP = fileURLToPath(new URL("../dist/wireup.js", import.meta.url));

/** What sshd runs in place of the collector, by port. Nothing listens on the first. */
const FAULTS = {
  2200: undefined,
  2201: "/bin/sleep 600",
  2202: "/bin/sh -s | /usr/bin/head -n 99",
  2203: "/usr/bin/yes endless endless endless endless",
};

// As the first process of its own namespaces, the benchmark reaches no other network and takes every sshd with it.
if (process.pid !== 1) {
  const apart = ["--net", "--mount", "--pid", "--mount-proc", "--kill-child"];
  process.exit(spawnSync("unshare", [...apart, ...process.argv], { stdio: "inherit" }).status ?? 1);
}

const folder = mkdtempSync(join(tmpdir(), "wireup-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
// The first process of a namespace gets no signal that it does not handle.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
const sh = (line) => execFileSync("sh", ["-ec", line], { cwd: folder, encoding: "utf8" });
const ids = Array.from({ length: hostCount }, (_, at) => at + 1);
const addressOf = (id) => `10.77.${1 + (id >> 7)}.${1 + (id & 127)}`;
const faultPortOf = (id) => (id % 10 === 0 ? 2200 + ((id / 10) % 4) : undefined);

function writeConfiguration() {
  writeRoceHost(join(folder, "root"), 1, { adapters: 8, tableSize: 256 });
  sh("ssh-keygen -q -t ed25519 -N '' -f key; ssh-keygen -q -t ed25519 -N '' -f host");
  const forced = Object.entries(FAULTS).filter(([, command]) => command);
  writeFiles(folder, {
    // With no MPI to ask for its version, the collector is at its quickest and wireup's own share at its largest.
    "root/bin/ldconfig": "#!/bin/sh\n",
    "root/bin/dcb": "#!/bin/sh\n",
    "bin/ssh": `#!/bin/sh\nexec /usr/bin/ssh -F ${folder}/ssh_config "$@"\n`,
    known_hosts: `* ${readFileSync(join(folder, "host.pub"))}`,
    ssh_config: [
      `IdentityFile ${folder}/key\nUserKnownHostsFile ${folder}/known_hosts`,
      "HostKeyAlias bench\nKexAlgorithms curve25519-sha256",
      ...ids.map((id) => `Host node${id} mixed${id}\nHostName ${addressOf(id)}`),
      ...ids.filter(faultPortOf).map((id) => `Host mixed${id}\nPort ${faultPortOf(id)}`),
    ].join("\n"),
    sshd_config: [
      `HostKey ${folder}/host\nAuthorizedKeysFile ${folder}/key.pub\nStrictModes no\nPidFile none`,
      `SetEnv WIREUP_ROOT=${folder}/root HOME=${folder}/root PATH=${folder}/root/bin`,
      ...[22, ...forced.map(([port]) => port)].map((port) => `Port ${port}`),
      ...forced.map(([port, command]) => `Match LocalPort ${port}\nForceCommand ${command}`),
      "",
    ].join("\n"),
    "collect.sh": execFileSync(process.execPath, [WIREUP, "survey", "--script"]),
  });
}

function startHosts() {
  sh("mount -t tmpfs run /run");
  mkdirSync("/run/sshd");
  for (const id of ids) {
    sh(`ip netns add h${id}; ip link add v${id} up type veth peer name eth0 netns h${id}
      ip addr add 10.77.0.1 peer ${addressOf(id)} dev v${id}
      ip -n h${id} addr add ${addressOf(id)} peer 10.77.0.1 dev eth0; ip -n h${id} link set eth0 up
      ip netns exec h${id} /usr/sbin/sshd -f ${folder}/sshd_config`);
  }
}

async function timed(words, input = "") {
  const env = { ...process.env, PATH: `${folder}/bin:${process.env.PATH}` };
  const started = performance.now();
  const child = spawn(words[0], words.slice(1), { env, stdio: ["pipe", "pipe", "inherit"] });
  child.stdin.end(input);
  const output = Buffer.concat(await child.stdout.toArray()).toString();
  return { seconds: (performance.now() - started) / 1000, output };
}

async function survey(prefix, ...options) {
  const hosts = ["--hosts", `${prefix}[1-${hostCount}]`, "--fanout", `${FANOUT}`];
  const { seconds, output } = await timed([process.execPath, WIREUP, "survey", "--json", ...hosts, ...options]);
  const all = JSON.parse(output).hosts;
  const lost = all.filter(({ devices }) => devices.length !== 8);
  const unexpected = lost.filter(({ name }) => prefix === "node" || !faultPortOf(Number(name.slice(prefix.length))));
  for (const { name, unreachable } of unexpected.slice(0, 3)) console.error(`${name}: ${unreachable}`);
  return { seconds, answers: all.length - lost.length };
}

async function clush() {
  const words = ["clush", "-w", `node[1-${hostCount}]`, "-f", `${FANOUT}`, "/bin/sh -s"];
  const { seconds, output } = await timed(words, readFileSync(join(folder, "collect.sh")));
  return { seconds, answers: output.match(/: @wireup-end$/gm)?.length ?? 0 };
}

const median = (runs) => runs.map(({ seconds }) => seconds).sort((a, b) => a - b)[runs.length >> 1];

writeConfiguration();
startHosts();
const [ours, theirs] = [[], []];
for (let round = 0; round < rounds; round++) {
  ours.push(await survey("node"));
  theirs.push(await clush());
}
const ratio = median(ours) / median(theirs);
const allAnswered = [...ours, ...theirs].every(({ answers }) => answers === hostCount);
console.log(`${hostCount} hosts, fan-out ${FANOUT}, median of ${rounds}${allAnswered ? "" : "; SOME DID NOT ANSWER"}`);
console.log(`wireup ${median(ours).toFixed(2)} s, clush ${median(theirs).toFixed(2)} s`);
console.log(`ratio ${ratio.toFixed(2)} (target: at most ${TARGET_RATIO})`);

const sound = ids.filter((id) => !faultPortOf(id)).length;
const mixed = await survey("mixed", "--timeout", `${DEADLINE_SECONDS}`);
console.log(
  `with ${hostCount - sound} faulty hosts and a deadline of ${DEADLINE_SECONDS} s for each: ` +
    `${mixed.answers} of ${sound} others reported, in ${mixed.seconds.toFixed(1)} s`,
);
process.exit(allAnswered && ratio <= TARGET_RATIO && mixed.answers === sound ? 0 : 1);
