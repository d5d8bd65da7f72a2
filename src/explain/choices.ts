import { disagreement, groupBy, unique } from "../model/collections.js";
import type { JudgedRole } from "./catalogue.js";
import type { Clue, Observation } from "./observation.js";
import type { Topic, Verdict } from "./signature.js";
import { quoteOf, type Tallies, type Tally } from "./tally.js";

const MOST_QUOTES = 4;

/** Hosts must agree on the `aspect` of their choices. */
const AGREEMENTS: {
  topic: Topic;
  aspect: (value: string) => string | undefined;
  role: JudgedRole;
  verdict: Verdict;
}[] = [
  {
    topic: "nccl-network",
    aspect: (network) => (network === "Socket" ? "TCP" : "RDMA"),
    role: "fault",
    verdict: {
      likely: ["tcp-fallback", "no-rdma-device", "port-down", "device-missing", "provider-missing"],
      means: "Some hosts chose TCP and others RDMA, and NCCL cannot join the two.",
    },
  },
  {
    topic: "nccl-devices",
    aspect: (ports) =>
      unique(ports.match(/\/\w+/g) ?? [])
        .sort()
        .join(),
    role: "warning",
    verdict: { likely: ["link-layer-mismatch"], means: "The hosts do not use the same link layers." },
  },
  {
    topic: "nccl-devices",
    aspect: (ports) => String(ports.split(" ").length),
    role: "warning",
    verdict: {
      possible: ["port-down", "device-missing", "subnet-mismatch"],
      means: "The hosts use different numbers of ports, so their rails may not line up.",
    },
  },
  {
    topic: "nccl-version",
    aspect: (version) => version,
    role: "warning",
    verdict: { likely: ["version-mismatch"], means: "The hosts run different versions of NCCL." },
  },
  {
    topic: "ucx-lanes",
    aspect: (lanes) => (/(?:verbs|mlx5)\//.test(lanes) ? String(new Set(lanes.match(/\/\S+:\d/g)).size) : undefined),
    role: "notice",
    verdict: { possible: ["port-down", "device-missing"], means: "UCX uses fewer ports on some hosts than on others." },
  },
  {
    topic: "ofi-provider",
    aspect: (provider) => provider,
    role: "fault",
    verdict: {
      possible: ["transport-unavailable", "rdma-cm-no-address", "port-down"],
      means: "The hosts chose different libfabric providers, which cannot talk to each other.",
    },
  },
  {
    topic: "dapl-provider",
    aspect: (provider) => provider,
    role: "warning",
    verdict: { likely: ["dapl-provider-mismatch"], means: "The hosts opened different dat.conf entries." },
  },
];

/** Choices that put traffic between hosts on TCP. */
const OVER_TCP: Partial<Record<Topic, RegExp>> = {
  "nccl-network": /^Socket$/,
  "nccl-sockets": /./,
  "ucx-lanes": /^(?!.*(?:verbs|mlx5|srd)\/).*\btcp\/(?!lo\b)/,
  "ofi-provider": /^(?:tcp|sockets)/,
};

const TCP_FALLBACK: Verdict = {
  likely: ["tcp-fallback", "no-rdma-device", "provider-missing"],
  means: "Traffic between hosts goes over TCP. That is a fault only if they have RDMA adapters.",
};

/** Choices that work on some clusters, and explain a failure on others. */
const RISKS: { topic: Topic; value: RegExp; favours: Clue["favours"] }[] = [
  { topic: "nccl-devices", value: /^(?=.*\/IB\b)(?=.*\/RoCE)/, favours: ["link-layer-mismatch"] },
  { topic: "nccl-devices", value: /^(?!.*\/IB\b).*\/RoCE/, favours: ["gid-mismatch"] },
  {
    topic: "nccl-bootstrap",
    value: /^(?:docker|virbr|br-|veth|cni|flannel|cali|tun|usb)/,
    favours: ["bootstrap-interface"],
  },
];

/** Compares what debug logs say that each host chose. */
export function compareChoices(tallies: Tallies): { observations: Observation[]; clues: Clue[] } {
  const byTopic = groupBy(
    tallies.all().filter(({ first }) => first.value),
    ({ first: { meaning } }) => (meaning.role === "choice" ? meaning.topic : undefined),
  );
  const choicesOf = (topic: Topic): Tally[] => byTopic.get(topic) ?? [];
  const chose = (topic: Topic, value: RegExp): Tally[] => choicesOf(topic).filter((tally) => value.test(chosen(tally)));
  const differences = AGREEMENTS.flatMap(({ topic, aspect, role, verdict }) => {
    const choices = choicesOf(topic);
    const odd = oddHosts(choices, aspect);
    return odd ? [observe(role, verdict, choices, odd)] : [];
  });
  const onTcp = Object.entries(OVER_TCP).flatMap(([topic, value]) => chose(topic as Topic, value));
  // NCCL up to 2.5 lists its sockets even when it goes on to use RDMA.
  const onlyListed = choicesOf("nccl-devices").length > 0 && chose("nccl-network", /^Socket$/).length === 0;
  const fallsBack = onTcp.length > 0 && !onlyListed && !staysOnOneHost(choicesOf, tallies);
  const tcpHosts = unique(onTcp.flatMap(({ hosts }) => [...hosts]));
  return {
    observations: fallsBack ? [...differences, observe("notice", TCP_FALLBACK, onTcp, tcpHosts)] : differences,
    clues: RISKS.map(({ topic, value, favours }) => ({
      favours,
      lines: chose(topic, value).slice(0, 1).map(quoteOf),
    })).filter(({ lines }) => lines.length > 0),
  };
}

function chosen({ first }: Tally): string {
  return first.value ?? "";
}

function observe(role: JudgedRole, verdict: Verdict, choices: Tally[], hosts: string[]): Observation {
  return {
    role,
    verdict,
    hosts,
    library: choices[0]?.first.library,
    lines: choices.slice(0, MOST_QUOTES).map(quoteOf),
  };
}

/** The ranks of one host may choose differently, so a host is known by the set of its ranks' choices. */
function oddHosts(choices: Tally[], aspect: (value: string) => string | undefined): string[] | undefined {
  const pairs = choices.flatMap((tally) => [...tally.hosts].map((host) => ({ host, aspect: aspect(chosen(tally)) })));
  const byHost = groupBy(
    pairs.filter((pair) => pair.aspect !== undefined),
    ({ host }) => host,
  );
  const differing = disagreement(byHost, ([, own]) =>
    unique(own.map((pair) => pair.aspect))
      .sort()
      .join(),
  );
  return differing?.odd.map(([host]) => host);
}

/** A job on one host needs no network, but NCCL names one all the same. */
function staysOnOneHost(choicesOf: (topic: Topic) => Tally[], tallies: Tallies): boolean {
  const allAre = (topic: Topic, value: string): boolean =>
    choicesOf(topic).length > 0 && choicesOf(topic).every((tally) => chosen(tally) === value);
  return tallies.hosts.size <= 1 && (allAre("nccl-nodes", "1") || allAre("nccl-bootstrap", "lo"));
}
