import { type Engine, type Load, type Outcome, type Outcomes, PASSED, type Pair } from "../engine.js";
import { blameEnds, blamePath } from "./blame.js";
import { type Client, OperationFailed } from "./client.js";
import { Connection, methodsFor } from "./connection.js";
import type { Failure, Use } from "./protocol.js";

const NO_DEVICE: Failure = { code: "no-device", message: "libibverbs does not list the device", remote: false };

/** Tests links with wireup's own RDMA library, through an agent on every host. */
export function nativeEngine(clients: ReadonlyMap<string, Client>, load: Load): Engine {
  return {
    async prepare(pair) {
      const { connection, outcomes } = await connectPair(clients, [pair], load.connectOnly ? "messages" : "bursts");
      const passed = connection ? await passFullSize(connection, pair, outcomes) : outcomes;
      // A sender that runs out of retries stops receiving too, so one black hole can fail both directions.
      const proven = passed.every(({ fault }) => fault === "full-size")
        ? await passEachWay(clients, pair, passed)
        : passed;
      return async () => {
        const measurable = connection && !load.connectOnly && proven.every(({ ok }) => ok);
        const measured = measurable ? await measure(connection, pair, proven, load) : proven;
        connection?.drop();
        return measured;
      };
    },
  };
}

/** Where RDMA CM fails, plain verbs tell whether the path is dead or only its IP side. */
export async function connectPair(
  clients: ReadonlyMap<string, Client>,
  rails: readonly [Pair, ...Pair[]],
  use: Use,
): Promise<{ connection?: Connection; outcomes: Outcomes }> {
  const [pair] = rails;
  const ends = pair.map(({ host }) => clients.get(host)) as [Client, Client];
  const obstacles = rails.flat().flatMap(({ host, place }) => {
    const failure = clients.get(host)?.devices[place.device.name];
    return failure === null ? [] : new OperationFailed(host, failure ?? NO_DEVICE);
  });
  let errors: unknown[] = obstacles;
  let cmErrors: unknown[] | undefined;
  for (const method of obstacles.length > 0 ? [] : methodsFor(rails)) {
    const connection = new Connection(ends, rails);
    errors = await connection.open(method, use);
    if (errors.length === 0) {
      const outcome = cmErrors ? { ...blamePath("rdma-cm", cmErrors), ok: true } : PASSED;
      return { connection, outcomes: [outcome, outcome] };
    }
    // Memory or queues that were short a moment ago are not the fault of RDMA CM.
    const fault = blameEnds(pair, errors)?.[0].fault;
    if (fault !== "memlock" && fault !== "resources") cmErrors = errors;
  }
  const failure = blamePath("unreachable", errors);
  return { outcomes: blameEnds(pair, errors) ?? [failure, failure] };
}

/** Both directions at once, each judged by its receiver, so that a one-way black hole shows as such. */
async function passFullSize({ clients, channel }: Connection, pair: Pair, connected: Outcomes): Promise<Outcomes> {
  const results = await Promise.allSettled(clients.map((client) => client.call("fullSize", { channel })));
  const [atFirst = [], atSecond = []] = results.map((result) => (result.status === "rejected" ? [result.reason] : []));
  const judged = (errors: unknown[]): Outcome => (errors.length > 0 ? blamePath("full-size", errors) : connected[0]);
  return blameEnds(pair, [...atFirst, ...atSecond]) ?? [judged(atSecond), judged(atFirst)];
}

/** Gives each direction a connection of its own. */
async function passEachWay(clients: ReadonlyMap<string, Client>, pair: Pair, together: Outcomes): Promise<Outcomes> {
  const pass = async (side: 0 | 1): Promise<Outcome> => {
    const { connection, outcomes } = await connectPair(clients, [pair], "messages");
    if (!connection) return together[side];
    const { channel } = connection;
    const errors = await connection.together(
      ...connection.clients.map((client, at) =>
        client.call("fullSize", { channel, only: at === side ? "send" : "receive" }),
      ),
    );
    connection.drop();
    return errors.length === 0 ? outcomes[side] : together[side];
  };
  return Promise.all([pass(0), pass(1)]);
}

async function measure(connection: Connection, pair: Pair, proven: Outcomes, { durationMs }: Load): Promise<Outcomes> {
  const { clients, channel } = connection;
  const outcomes: Outcomes = [{ ...proven[0] }, { ...proven[1] }];
  const burstFrom = async (side: 0 | 1): Promise<void> => {
    Object.assign(outcomes[side], await clients[side].call("burst", { channel, durationMs }, durationMs));
  };
  const ping = async (): Promise<void> => {
    outcomes[0].latencyUs = outcomes[1].latencyUs = await clients[0].call("latency", { channel });
  };
  for (const [side, step] of [
    [0, ping],
    [0, burstFrom],
    [1, burstFrom],
  ] as const) {
    const responding = clients[side === 0 ? 1 : 0].call("respond", { channel, durationMs }, durationMs);
    const errors = await connection.together(responding, step(side));
    if (errors.length === 0) continue;
    outcomes[side] = blamePath("stalled", errors);
    return (blameEnds(pair, errors)?.map((outcome) => ({ ...outcome, reached: true })) as Outcomes) ?? outcomes;
  }
  return outcomes;
}
