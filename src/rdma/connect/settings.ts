import { hostname } from "node:os";
import { checkWait, DEFAULT_TIMEOUT_MS } from "../deadline.js";
import { type Place, RdmaError, requireInteger } from "../errors.js";
import { wantedSizes } from "../protocol/sizes.js";
import type { ChannelOptions, Sizes } from "../types.js";

/** A channel's options, checked and with their defaults. */
export interface Settings {
  token: string;
  name: string;
  sizes: Sizes;
  timeoutMs: number;
  retryMs: number;
  poll: boolean;
}

const MAX_RAILS = 255;

export function settingsOf(options: ChannelOptions, rails: number, place: Place): Settings {
  const { token, name = hostname(), timeoutMs = DEFAULT_TIMEOUT_MS, retryMs = 4000, poll = false } = options;
  checkWait(options, place);
  if (typeof token !== "string" || token === "") throw new RdmaError("usage", "a token is needed", place);
  requireInteger("the number of rails", rails, 1, MAX_RAILS, place);
  requireInteger("retryMs", retryMs, 1, 3_600_000, place);
  return { token, name, sizes: wantedSizes(options, place), timeoutMs, retryMs, poll };
}
