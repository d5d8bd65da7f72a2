import type { CauseId } from "../model/causes.js";
import { disagreement, groupBy, unique } from "../model/collections.js";
import type { JudgedRole } from "./catalogue.js";
import type { Clue, Observation } from "./observation.js";
import type { Topic, Verdict } from "./signature.js";
import { INFINIBAND_PATH_CAUSES } from "./statuses.js";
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
    topic: "nccl-network",
    aspect: (network) => (network === "Socket" ? undefined : network),
    role: "warning",
    verdict: {
      likely: ["version-mismatch", "transport-unavailable"],
      means: "The hosts use different NCCL network plug-ins, which cannot talk to each other.",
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
  "ucx-lanes": /^(?!.*(?:verbs|mlx5|srd|sysv|posix|self)\/).*\btcp\/(?!lo\b)/,
  "ofi-provider": /^(?:tcp|sockets)/,
};

const TCP_CAUSES: CauseId[] = ["tcp-fallback", "no-rdma-device", "provider-missing", "device-missing"];

const TCP_BETWEEN_HOSTS: Verdict = {
  likely: TCP_CAUSES,
  means: "Traffic between hosts goes over TCP. That is a fault only if they have RDMA adapters.",
};

const TCP_CHOSEN: Verdict = {
  possible: TCP_CAUSES,
  means: "The library chose TCP. That is a fault only if the job spans hosts that have RDMA adapters.",
};

const LOCAL_INTERFACE = /^(?:lo$|docker|virbr|br-|veth|cni|usb)/;

const LOCAL_BOOTSTRAP: Verdict = {
  possible: ["bootstrap-interface"],
  means: "NCCL starts up over an interface that usually reaches no other host.",
};

/** Choices that work on some clusters, and explain a failure on others. */
const RISKS: { topic: Topic; value: RegExp; favours: Clue["favours"] }[] = [
  { topic: "nccl-devices", value: /^(?=.*\/IB\b)(?=.*\/RoCE)/, favours: ["link-layer-mismatch"] },
  { topic: "nccl-devices", value: /^(?!.*\/IB\b).*\/RoCE/, favours: ["gid-mismatch"] },
  { topic: "nccl-devices", value: /^(?!.*\/RoCE).*\/IB\b/, favours: INFINIBAND_PATH_CAUSES },
  {
    topic: "nccl-bootstrap",
    value: LOCAL_INTERFACE,
    favours: ["bootstrap-interface"],
  },
];

type Chose = (topic: Topic, value?: RegExp) => Tally[];

/** Compares what debug logs say that each host chose. */
export function compareChoices(tallies: Tallies): { observations: Observation[]; clues: Clue[]; onOneHost: boolean } {
  const byTopic = groupBy(tallies.all(), ({ first: { meaning } }) =>
    meaning.role === "choice" ? meaning.topic : undefined,
  );
  const chose: Chose = (topic, value = /./) => (byTopic.get(topic) ?? []).filter((tally) => value.test(chosen(tally)));
  const onlyChose = (topic: Topic, value: RegExp): boolean =>
    chose(topic).length > 0 && chose(topic, value).length === chose(topic).length;
  const spansHosts = tallies.hosts.size > 1 || chose("nccl-nodes", /^(?!1$)\d/).length > 0;
  const differences = AGREEMENTS.flatMap(({ topic, aspect, role, verdict }) => {
    const odd = oddHosts(chose(topic), aspect);
    return odd ? [observe(role, verdict, chose(topic), odd)] : [];
  });
  const notices = [
    ...notice(spansHosts ? TCP_BETWEEN_HOSTS : TCP_CHOSEN, choseTcp(chose)),
    ...notice(LOCAL_BOOTSTRAP, spansHosts ? chose("nccl-bootstrap", LOCAL_INTERFACE) : []),
  ];
  return {
    observations: [...differences, ...notices],
    clues: RISKS.flatMap(({ topic, value, favours }) =>
      chose(topic, value)
        .slice(0, 1)
        .map((tally) => ({ favours, lines: [quoteOf(tally)] })),
    ),
    // Such a job needs no network, but NCCL names one all the same.
    onOneHost: !spansHosts && (onlyChose("nccl-nodes", /^1$/) || onlyChose("nccl-bootstrap", /^lo$/)),
  };
}

function choseTcp(chose: Chose): Tally[] {
  // NCCL may list its sockets and still use RDMA, so the list counts only where it says nothing else.
  const saysMore = chose("nccl-devices").length > 0 || chose("nccl-network").length > 0;
  const tcp = Object.entries(OVER_TCP).flatMap(([topic, value]) => chose(topic as Topic, value));
  return saysMore ? tcp : [...tcp, ...chose("nccl-sockets")];
}

function notice(verdict: Verdict, choices: Tally[]): Observation[] {
  return choices.length > 0
    ? [observe("notice", verdict, choices, unique(choices.flatMap(({ hosts }) => [...hosts])))]
    : [];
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
  const differing = disagreement([...byHost], ([, own]) =>
    unique(own.map((pair) => pair.aspect))
      .sort()
      .join(),
  );
  return differing?.odd.map(([host]) => host);
}
