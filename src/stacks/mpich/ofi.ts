// src/mpid/ch4/netmod/ofi: init_provider.c (pick_provider_from_list) and ofi_nic.c (MPIDI_OFI_init_multi_nic).
import type { HostPort } from "../../model/ports.js";
import type { Prediction } from "../../model/prediction.js";
import { byVersion } from "../../model/version.js";
import { driverOf } from "../adapters.js";
import { predictOfi } from "../libfabric/index.js";
import { byDeviceName, type Consumer, type NicChoice, roundRobin } from "../libfabric/provider.js";
import { providerFilter } from "../libfabric/providers.js";
import { ofiSettings } from "../libfabric/settings.js";
import { cInteger } from "../settings.js";
import type { RankContext } from "../stack.js";
import { cvar, type Flavour } from "./cvars.js";

const nicBehaviour = byVersion([
  { since: "3.4", multiNic: false, preferredNic: false },
  { since: "4.0", multiNic: true },
  { since: "4.3", preferredNic: true },
]);

/** By capability score, in which the slow sockets provider (5) beats verbs;ofi_rxm and tcp (4). */
const ORDER: Consumer["order"] = ["efa", "psm2", "psm3", "sockets", "ucx", "verbs", "tcp", "rxd"];

export function predictOverOfi(context: RankContext, flavour: Flavour, builtFor: string | undefined): Prediction {
  const components = context.library("libfabric")?.components;
  const filter = ofiSettings(context).get("FI_PROVIDER")?.value ?? builtFor ?? "";
  const contested = providerFilter(filter).permits("sockets") && (components?.includes("sockets") ?? true);
  const prediction = predictOfi(context, builtFor, {
    order: contested && !components ? [...ORDER.filter((name) => name !== "sockets"), "sockets"] : ORDER,
    sizesUniverse: flavour.sizesUniverse(context.version(flavour.name)),
    chooseNics: (ports) => chooseNics(ports, context, flavour),
  });
  if (!contested || prediction.transport !== "rdma") return prediction;
  const reason = `the sockets provider may outscore ${prediction.path.slice(4)}; FI_PROVIDER settles it`;
  return { ...prediction, transport: "unknown", reason };
}

function chooseNics(ports: HostPort[], context: RankContext, flavour: Flavour): NicChoice {
  const { multiNic, preferredNic } = nicBehaviour(flavour.baseVersion(context.version(flavour.name)));
  const number = (name: string): number => cInteger(cvar(context.env, flavour, `CH4_OFI_${name}`)?.value ?? "-1");
  const only = (place: HostPort[], reason: string): NicChoice => ({
    ports: place,
    pairing: "position",
    reason,
    passedOver: "all ranks take one adapter",
  });
  const onPci = ports.filter(({ device }) => !/^(rdma_rxe|siw)$/.test(driverOf(device) ?? ""));
  if (!multiNic || onPci.length === 0) return only(ports.slice(0, 1), "the first adapter that libfabric lists");
  const most = number("MAX_NICS");
  const nics = onPci.slice(0, most === -1 ? undefined : Math.max(most, 1)).sort(byDeviceName);
  const preferred = preferredNic ? nics[number("PREF_NIC")] : undefined;
  return preferred ? only([preferred], "CH4_OFI_PREF_NIC picks it") : roundRobin(nics, context);
}
