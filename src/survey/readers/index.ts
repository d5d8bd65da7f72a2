import { fiInfo } from "./fi-info.js";
import { ibdev2netdev } from "./ibdev2netdev.js";
import { ibnetdiscover } from "./ibnetdiscover.js";
import { ibstat } from "./ibstat.js";
import { ibstatus } from "./ibstatus.js";
import { ibvDevices } from "./ibv-devices.js";
import { ibvDevinfo } from "./ibv-devinfo.js";
import { ifconfig } from "./ifconfig.js";
import { ipAddr } from "./ip-addr.js";
import { ipBrief } from "./ip-brief.js";
import { ipJson } from "./ip-json.js";
import { ipNeigh } from "./ip-neigh.js";
import { ipRoute } from "./ip-route.js";
import { ipRule } from "./ip-rule.js";
import { lspci } from "./lspci.js";
import { mpichversion } from "./mpichversion.js";
import { nvidiaTopo } from "./nvidia-topo.js";
import { ofedInfo } from "./ofed-info.js";
import { ompiInfo } from "./ompi-info.js";
import { rdmaLink } from "./rdma-link.js";
import type { Reader } from "./reader.js";
import { showGids } from "./show-gids.js";
import { ucxInfo } from "./ucx-info.js";
import { ulimit } from "./ulimit.js";

/** Where two match a line or a command, the earlier has it. */
export const READERS: readonly Reader[] = [
  ibvDevinfo,
  ibvDevices,
  ibstat,
  ibstatus,
  ibdev2netdev,
  showGids,
  rdmaLink,
  ipJson,
  ipBrief,
  ipAddr,
  ifconfig,
  ipRule,
  ipNeigh,
  ipRoute,
  ulimit,
  lspci,
  nvidiaTopo,
  ofedInfo,
  ompiInfo,
  mpichversion,
  ucxInfo,
  fiInfo,
  ibnetdiscover,
];
