import type { Library } from "../signature.js";

/** PyTorch's back end for CPUs, which also carries the start-up of many NCCL jobs. */
export const gloo: Library = {
  name: "Gloo",
  fixes: { "bootstrap-interface": "Name in GLOO_SOCKET_IFNAME an interface on which all hosts reach each other." },
  faults: [
    {
      likely: ["device-missing", "no-rdma-device"],
      means: "Gloo did not find the RDMA device that it was told to use.",
      says: ["Unable to find device named: {device}", "No ibverbs devices present"],
    },
    {
      likely: ["not-fabric", "version-mismatch"],
      means: "The ranks passed tensors of different sizes.",
      says: ["op.preamble.length <= op.nbytes", "Received data size doesn't match expected size"],
    },
    {
      likely: ["bootstrap-interface", "not-fabric", "launcher-failure"],
      means: "Gloo cannot reach a peer's address, which it takes from the host's name unless told otherwise.",
      says: [
        "gloo/transport/tcp*connect [{peer}",
        "gloo/transport/tcp*connect: ",
        "gloo/transport/tcp*Connect timeout",
        "gloo/transport/tcp*ss1.ss_family",
        "gloo/transport/tcp*timed out connecting",
        "gloo/transport/tcp/device.cc",
        "gloo*Unable to find address for",
        "gloo*Unable to find interface for",
      ],
    },
  ],
  symptoms: [
    {
      possible: ["not-fabric", "bootstrap-interface", "link-degraded"],
      means: "A rank did not join a collective in time.",
      says: ["Timed out waiting*operation to complete", "failed to pass monitoredBarrier"],
    },
  ],
  notices: [
    {
      possible: ["bootstrap-interface"],
      means: "The host's name does not resolve, so Gloo listens on loopback only.",
      says: ["Unable to resolve hostname to a (local) address"],
    },
  ],
  fallout: [
    "gloo/transport/tcp*Read error",
    "gloo/transport/tcp*Socket closed",
    "gloo/transport/tcp*writev",
    "Socket unexpectedly closed",
  ],
};
