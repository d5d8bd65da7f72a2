import { formatIp, type Ip, inSubnet, parseIp, prefixLengthOf, type Subnet } from "../../model/address.js";
import { append, unique } from "../../model/collections.js";
import type { SysEntry } from "../sysfs/tree.js";

interface KernelRoute {
  dev: string;
  to: Subnet;
  direct: boolean;
}

/** For hosts without `ip`, such as most containers. Routes are left unknown, since /proc shows only the main table. */
export function readProcNet(root: SysEntry): { addressesOf(name: string): string[] | undefined } {
  const trie = root.text("proc/net/fib_trie");
  const connected = kernelRoutes(root).filter(({ direct, to }) => direct && to.prefixLength > 0);
  const addresses = new Map<string, string[]>();
  for (const [, hex, length = "", name = ""] of (root.text("proc/net/if_inet6") ?? "").matchAll(
    /^([\da-f]{32}) \w+ (\w+) \w+ \w+ +(\S+)$/gm,
  )) {
    append(addresses, name, `${formatIp({ family: 6, bits: BigInt(`0x${hex}`) })}/${Number.parseInt(length, 16)}`);
  }
  // The trie has the local addresses but not their interfaces, which only an unshared subnet gives away.
  let allPlaced = trie !== undefined;
  const placed = new Set<string>();
  for (const address of unique(trie?.match(/[\d.]+(?=\n\s*\/32 host LOCAL)/g) ?? [])) {
    const ip = parseIp(address);
    const loopback = address.startsWith("127.") ? [{ dev: "lo", to: { prefixLength: 8 } }] : undefined;
    const owners = loopback ?? connected.filter(({ to }) => ip && inSubnet(ip, to));
    const [owner] = owners;
    if (!owner || owners.some(({ dev }) => dev !== owner.dev)) allPlaced = false;
    else {
      addresses.set(owner.dev, [`${address}/${owner.to.prefixLength}`, ...(addresses.get(owner.dev) ?? [])]);
      placed.add(owner.dev);
    }
  }
  return { addressesOf: (name) => (allPlaced || placed.has(name) ? (addresses.get(name) ?? []) : undefined) };
}

function kernelRoutes(root: SysEntry): KernelRoute[] {
  const ipv4 = (hex = ""): Ip => ({ family: 4, bits: BigInt(Buffer.from(hex, "hex").readUInt32LE()) });
  const rows = (root.text("proc/net/route") ?? "").matchAll(
    /^(\S+)\t([\dA-F]{8})\t([\dA-F]{8})(?:\t\w+){4}\t([\dA-F]{8})/gm,
  );
  return [...rows].map(([, dev = "", to, via, mask]) => ({
    dev,
    to: { ...ipv4(to), prefixLength: prefixLengthOf(ipv4(mask)) },
    direct: ipv4(via).bits === 0n,
  }));
}
