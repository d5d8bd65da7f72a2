import { expect, test } from "vitest";
import { alarms, checked, planned } from "../support/check.js";
import { infiniband } from "../support/clusters.js";

test.each(["mvapich@3.0 ucx", "mvapich@4.0 ucx"])(
  "under %s, MV2_IBA_HCA is reported once and moved to the layer below",
  (stacks) => {
    const [hosts, env] = [infiniband({ rails: 2 }), { MV2_IBA_HCA: "mlx5_1" }];
    expect(alarms(checked(hosts, stacks, env))).toEqual(["warning unknown-variable node1,node2,node3"]);
    expect(planned(hosts, stacks, env).env).toEqual({ MV2_IBA_HCA: null, UCX_NET_DEVICES: "mlx5_1:1" });
  },
);
