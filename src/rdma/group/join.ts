import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../connect/connect.js";
import { DEFAULT_TIMEOUT_MS } from "../deadline.js";
import { type Place, RdmaError, requireInteger } from "../errors.js";
import type { Channel, ConnectOptions, Endpoint, Group, JoinOptions } from "../types.js";
import { createGroup } from "./group.js";

const RETRY_PAUSE_MS = 200;

/** Ranks start at different times, so a refusal counts only when the time is up. */
async function connectOnceListening(options: ConnectOptions): Promise<Channel> {
  const endMs = performance.now() + (options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  for (;;) {
    try {
      return await connect(options);
    } catch (error) {
      if ((error as RdmaError).code !== "refused" || performance.now() + RETRY_PAUSE_MS > endMs) throw error;
      await sleep(RETRY_PAUSE_MS);
    }
  }
}

/** Connects every rank to every other by RDMA CM. Each calls the ranks below it, and accepts those above. */
export async function joinGroup({ rank, listener, members, label = "group", ...options }: JoinOptions): Promise<Group> {
  const place: Place = { step: "connect" };
  requireInteger("rank", rank, 0, members.length - 1, place);
  const sources = listener.endpoints;
  const unlike = members.findIndex((endpoints) => endpoints.length !== sources.length);
  if (unlike >= 0) {
    const reason = `rank ${unlike} has ${members[unlike]?.length} rails and this rank's listener ${sources.length}`;
    throw new RdmaError("mismatch", reason, place);
  }

  const giveUp = new AbortController();
  const signal = options.signal ? AbortSignal.any([giveUp.signal, options.signal]) : giveUp.signal;
  setMaxListeners(members.length, signal);
  const reach = async (endpoints: Endpoint[], other: number): Promise<Channel | undefined> => {
    if (other === rank) return undefined;
    const peer = `rank ${other} at ${endpoints[0]?.address}`;
    if (other > rank) {
      const accepted = listener.accept({ label: `${label}/${other}`, timeoutMs: options.timeoutMs, signal });
      return accepted.catch((error: RdmaError) => Promise.reject(error.at({ peer })));
    }
    const rails = endpoints.map((endpoint, rail) => ({ ...endpoint, source: (sources[rail] as Endpoint).address }));
    const name = `rank ${rank} at ${options.name ?? hostname()}`;
    return connectOnceListening({ ...options, rails, signal, peer, name, label: `${label}/${rank}` });
  };

  const attempts = members.map(reach);
  try {
    return createGroup(rank, await Promise.all(attempts));
  } catch (error) {
    giveUp.abort();
    await Promise.allSettled(attempts.map(async (attempt) => (await attempt)?.destroy()));
    throw error;
  }
}
