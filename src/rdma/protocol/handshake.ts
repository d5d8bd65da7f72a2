import { createHmac, timingSafeEqual } from "node:crypto";
import type { Sizes } from "../types.js";
import { mapSizes, SIZE_NAMES } from "./sizes.js";
import type { RemoteWindow } from "./wire.js";

/** Changes whenever the protocol does. */
export const MAGIC = Buffer.from("wup1");
export const NONCE_BYTES = 12;
const PROOF_BYTES = 16;
export const MAX_LABEL_BYTES = 64;
const MAX_NAME_BYTES = 128;

/** Shows that the token is held without giving it away. `purpose` keeps one proof from serving as another. */
export function prove(token: string, purpose: string, ...parts: (Uint8Array | string)[]): Buffer {
  const hmac = createHmac("sha256", token).update(purpose);
  for (const part of parts) hmac.update(part);
  return hmac.digest().subarray(0, PROOF_BYTES);
}

export function sameProof(given: Uint8Array, expected: Uint8Array): boolean {
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** One side's terms for one rail. With its proof it fits the 56 bytes that an InfiniBand connection request carries. */
export interface Offer {
  /** All rails of a request share it, which is how the listener finds those that belong together. */
  nonce: Buffer;
  rail: number;
  rails: number;
  sizes: Sizes;
}

const RAIL_AT = MAGIC.length + NONCE_BYTES;
const SIZES_AT = RAIL_AT + 2;
const PROOF_AT = SIZES_AT + 4 * SIZE_NAMES.length;
const OFFER_BYTES = PROOF_AT + PROOF_BYTES;

/** A reply is proved together with the `request` that it answers, so that an old one is of no use. */
export function encodeOffer({ nonce, rail, rails, sizes }: Offer, token: string, request?: Buffer): Buffer {
  const body = Buffer.concat([MAGIC, nonce, Buffer.of(rail, rails)], PROOF_AT);
  for (const [index, name] of SIZE_NAMES.entries()) body.writeUInt32LE(sizes[name], SIZES_AT + 4 * index);
  return Buffer.concat([body, prove(token, "offer", body, request ?? "")]);
}

/** `bytes` is the offer without the padding that it gained on the way. */
export function decodeOffer(
  data: Buffer,
  token: string,
  request?: Buffer,
): (Offer & { bytes: Buffer }) | "mismatch" | "token" {
  if (data.length < OFFER_BYTES || !data.subarray(0, MAGIC.length).equals(MAGIC)) return "mismatch";
  const bytes = data.subarray(0, OFFER_BYTES);
  if (!sameProof(bytes.subarray(PROOF_AT), prove(token, "offer", bytes.subarray(0, PROOF_AT), request ?? "")))
    return "token";
  return {
    bytes,
    nonce: bytes.subarray(MAGIC.length, RAIL_AT),
    rail: bytes.readUInt8(RAIL_AT),
    rails: bytes.readUInt8(RAIL_AT + 1),
    sizes: mapSizes((_, index) => bytes.readUInt32LE(SIZES_AT + 4 * index)),
  };
}

/** The first frame on a rail, and the only thing that carries a memory key. */
export interface Hello {
  proof: Buffer;
  window: RemoteWindow;
  label: string;
  name: string;
}

const KEY_AT = PROOF_BYTES + 8;
const LABEL_AT = KEY_AT + 5;

export function encodeHello({ proof, window, label, name }: Hello): Buffer {
  const head = Buffer.concat([proof], LABEL_AT);
  head.writeBigUInt64LE(window.address, PROOF_BYTES);
  head.writeUInt32LE(window.key, KEY_AT);
  head.writeUInt8(Buffer.byteLength(label), LABEL_AT - 1);
  return Buffer.concat([head, Buffer.from(label), Buffer.from(name).subarray(0, MAX_NAME_BYTES)]);
}

export function decodeHello(bytes: Buffer): Hello | undefined {
  if (bytes.length < LABEL_AT) return undefined;
  const nameAt = LABEL_AT + bytes.readUInt8(LABEL_AT - 1);
  return {
    proof: bytes.subarray(0, PROOF_BYTES),
    window: { address: bytes.readBigUInt64LE(PROOF_BYTES), key: bytes.readUInt32LE(KEY_AT) },
    label: bytes.toString("utf8", LABEL_AT, nameAt),
    name: bytes.toString("utf8", nameAt),
  };
}
