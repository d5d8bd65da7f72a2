import type { Library } from "../signature.js";

/** Open MPI's own handling of GPU buffers. */
export const openmpiCuda: Library = {
  name: "Open MPI",
  faults: [
    {
      likely: ["transport-unavailable", "gpudirect-unavailable"],
      means: "This Open MPI was built without the GPU support asked for.",
      says: ["The user requested CUDA support with"],
    },
    {
      possible: ["gpudirect-unavailable", "not-fabric", "transport-unavailable"],
      means: "Ranks on one host cannot share GPU memory, as when each sees only its own GPU.",
      block: true,
      says: [
        "The call to cuIpc*Handle failed*unrecoverable",
        "The call to cuIpcGetMemHandle failed",
        "The call to cuMemGetAddressRange failed",
      ],
    },
    {
      possible: ["not-fabric", "version-mismatch"],
      means: "A CUDA call failed under Open MPI, most often because of an earlier error of the program.",
      says: [
        "The call to cu*failed*unrecoverable error and will",
        "The call to cu*failed. This is highly unusual and should",
      ],
    },
  ],
  warnings: [
    {
      likely: ["version-mismatch", "gpudirect-unavailable"],
      means: "The CUDA driver is older than the one that Open MPI was built for, so GPU buffers do not work.",
      block: true,
      says: ["An error occurred while trying to map in the address of a function"],
    },
  ],
  notices: [
    {
      possible: ["transport-unavailable", "gpudirect-unavailable"],
      means: "Open MPI found no CUDA driver. That matters only if the program passes GPU buffers.",
      says: ["attempted to open the following supporting CUDA libraries"],
    },
  ],
};
