import { formatSubnet, gidKind, inSubnet, parseIp, parseSubnet } from "../model/address.js";
import type { Host } from "../model/cluster.js";
import type { Interface } from "../model/network.js";
import { type HostPort, interfacesOf, ipv4AddressesOf, portsOf } from "../model/ports.js";

/** An IPv4 address on an RDMA port. */
export interface LocalAddress {
  address: string;
  /** Such as `10.1.0.0/24`. */
  subnet: string;
  interface: string;
  place: HostPort;
}

export function portBehind(host: Host, nic: Interface): HostPort | undefined {
  return portsOf(host).find((place) => interfacesOf(place).includes(nic));
}

/** A RoCE GID shows an address even on an interface that the input does not tie to the port, such as a macvlan. */
export function hasIpv4Gid({ port }: HostPort): boolean {
  return port.gids.some(
    ({ gid, foreign, netdev }) => !foreign && netdev && netdev !== port.netdev && gidKind(gid) === "ipv4",
  );
}

/** In the order of `getifaddrs`. */
export function rdmaAddresses(host: Host): LocalAddress[] {
  return (host.interfaces ?? []).flatMap((nic) => {
    const place = portBehind(host, nic);
    return (nic.addresses ?? []).flatMap((text) => {
      const subnet = parseSubnet(text);
      if (!place || subnet?.family !== 4) return [];
      return { address: text.replace(/\/.*/, ""), subnet: formatSubnet(subnet), interface: nic.name, place };
    });
  });
}

/** Whether the input shows the addresses of every port, so that any other address is on none of them. */
export function showsAllAddresses(host: Host): boolean {
  return host.devicesComplete === true && portsOf(host).every((place) => ipv4AddressesOf(place));
}

/** Where `rdma_bind_addr` would land. Nothing where the input cannot tell. */
export function locateAddress(host: Host, address: string): LocalAddress | "foreign" | "not-rdma" | undefined {
  const found = rdmaAddresses(host).find((local) => local.address === address);
  if (found) return found;
  if (host.interfaces?.some(({ addresses }) => addresses?.some((text) => text.split("/")[0] === address))) {
    return showsAllAddresses(host) ? "not-rdma" : undefined;
  }
  const allSeen = host.interfacesComplete && host.interfaces?.every(({ addresses }) => addresses);
  return allSeen || showsAllAddresses(host) ? "foreign" : undefined;
}

/** The interface through which a connection with no source address leaves: longest prefix, lowest metric, first. */
export function routeOut(host: Host, address: string): Interface | undefined {
  const ip = parseIp(address);
  const routes =
    host.routes?.filter(({ table }) => table === undefined) ??
    (host.interfaces ?? []).flatMap(({ name, addresses = [] }) =>
      addresses.map((to) => ({ to, dev: name, metric: 0 })),
    );
  const [best] = routes
    .flatMap(({ to, dev, metric = 0 }) => {
      const subnet = parseSubnet(to);
      return ip && subnet && inSubnet(ip, subnet) ? { dev, metric, prefixLength: subnet.prefixLength } : [];
    })
    .sort((a, b) => b.prefixLength - a.prefixLength || a.metric - b.metric);
  return host.interfaces?.find(({ name }) => name === best?.dev);
}
