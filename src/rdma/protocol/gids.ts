import type { Gid } from "../types.js";

const IPV4_PREFIX = "0000:0000:0000:0000:0000:ffff:";

export function describeGid(index: number, bytes: Uint8Array, type: Gid["type"]): Gid {
  const gid = Buffer.from(bytes)
    .toString("hex")
    .replace(/.{4}(?!$)/g, "$&:");
  return gid.startsWith(IPV4_PREFIX) ? { index, gid, type, ipv4: bytes.subarray(12).join(".") } : { index, gid, type };
}

export function gidBytes(gid: string): Uint8Array {
  return Uint8Array.from(Buffer.from(gid.replaceAll(":", ""), "hex"));
}

/** RoCE v2 crosses routers and v1 does not, nor does a link-local address. InfiniBand's GIDs tie, so its first wins. */
export function defaultGid(gids: readonly Gid[]): Gid | undefined {
  const merit = ({ type, ipv4, gid }: Gid) => {
    if (type === "ib") return 0;
    const linkLocal = gid.startsWith("fe80") || ipv4?.startsWith("169.254.");
    return (linkLocal ? 0 : 4) + (type === "roce-v2" ? 2 : 0) + (ipv4 ? 1 : 0);
  };
  return gids.toSorted((a, b) => merit(b) - merit(a) || a.index - b.index)[0];
}
