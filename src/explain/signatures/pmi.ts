import type { Library } from "../signature.js";

export const pmi: Library = {
  name: "PMI",
  faults: [
    {
      likely: ["launcher-failure", "version-mismatch"],
      means: "The library and the launcher do not speak the same PMI.",
      fix: "Start the job with the launcher that its MPI was built for, or choose the matching `srun --mpi`.",
      says: [
        "PMI_Init failed",
        "PMI2_Init failed",
        "PMIx_Init failed",
        "PMI_Init returned",
        "PMI2_Init returned",
        "PMIx_Init returned",
        "PMI2_Job_GetId returned",
        "pmijobid missing in fullinit command",
        "PMI server not found",
        "Unable to load PMI",
        "libpmi*cannot open shared object",
        "PMI version mismatch",
        "Runtime environment uses unsupported PMI version",
        "request not begin with 'cmd='",
        "pmi_version does not match",
        "unable to parse PMI command",
        "PMIX ERROR*NOT-SUPPORTED",
        "PMIX ERROR*INVALID-CREDENTIAL",
        "A requested component was not found*psec",
        "Framework: psec",
      ],
    },
    {
      likely: ["version-mismatch", "launcher-failure"],
      means: "The launcher and the ranks use PMIx versions that cannot read each other's messages.",
      says: ["PMIX ERROR*UNPACK", "PMIX ERROR*PACK-MISMATCH", "undefined symbol: pmix_"],
    },
  ],
  symptoms: [
    {
      possible: ["launcher-failure", "version-mismatch", "not-fabric"],
      means: "A rank could not talk to the launcher.",
      says: [
        "PMIX ERROR",
        "PMI_KVS_Get returned",
        "PMI_KVS_Put returned",
        "PMI_Barrier returned",
        "PMIx_Fence failed",
        "PMIx_Get returned",
        "PMI_KVS_Get failed",
      ],
    },
    {
      possible: ["shm-too-small", "resource-exhausted", "launcher-failure"],
      means: "PMIx could not create its shared store.",
      says: ["PMIX ERROR*OUT-OF-RESOURCE", "PMIX ERROR*NOMEM"],
    },
  ],
  fallout: ["PMIX ERROR*UNREACHABLE in file*server", "PMIX ERROR*LOST", "write_line error; fd=", "readline failed"],
};
