import type { Library } from "../signature.js";

/** Open MPI's launcher: ORTE up to 4.1, PRRTE from 5. */
export const orte: Library = {
  name: "Open MPI launcher",
  debug: "OMPI_MCA_plm_base_verbose=10",
  fixes: {
    "bootstrap-interface":
      "Set oob_tcp_if_include to one network that all hosts share, and open the firewall between them.",
  },
  faults: [
    {
      block: true,
      likely: ["bootstrap-interface", "launcher-failure"],
      means: "A daemon could not connect back to mpirun.",
      says: [
        "A process or daemon was unable to complete a TCP connection",
        "An attempt was made to make a TCP connection between two hosts",
        "unable to establish a communication connection to the",
        "None of the TCP networks specified to be included",
        "No network interfaces were found for out-of-band",
        "networks to be excluded for TCP out-of-band",
        "No sockets were able to be opened on the available protocols",
        "no active out-of-band transports",
      ],
    },
    {
      likely: ["launcher-failure"],
      means: "The launcher's daemon or agent is not found on a host.",
      fix: "Start mpirun by its full path or with --prefix, and install Open MPI at that path on every host.",
      says: [
        "orted: command not found",
        "orted: not found",
        "orted: No such file",
        "prted: command not found",
        "prted: not found",
        "prted: No such file",
        "orted: error while loading",
        "prted: error while loading",
        'not able to find the executable "orted"',
        '"plm_rsh_agent" was set to a path',
        "process starter for OpenMPI was unable to locate",
      ],
    },
    {
      block: true,
      certain: "launcher-failure",
      means: "The job was started by srun, whose PMI this Open MPI does not speak.",
      fix: "Use srun --mpi=pmix, or mpirun inside the allocation, or an Open MPI built with Slurm's PMI.",
      says: ["appears to have been direct launched using", "OMPI was not built with SLURM"],
    },
    {
      likely: ["launcher-failure"],
      means: "The launcher's PMI could not be used.",
      says: [
        "PMI2_Init failed to intialize",
        "No PMIx server was reachable, but a PMI1/2 was detected",
        "A version of PMIx was detected that is too old",
        "An unexpected version of PMIx was loaded",
        "Unable to start a daemon on the local node",
      ],
    },
    {
      block: true,
      likely: ["launcher-failure", "not-fabric"],
      means: "mpirun could not place or start the ranks as asked.",
      fix: "Correct the launch command: its program, hosts, slots or binding.",
      says: [
        "There are not enough slots available in the system",
        "All nodes which are allocated for this job are already filled",
        "was unable to find the specified executable file",
        "was unable to launch the specified application",
        "was unable to start the specified application",
        "has detected an attempt to run as root",
        "There are no allocated resources for the application",
        "unable to open the hostfile",
        "A hostfile was provided that contains at least one node not",
        "A request was made to bind to that would result in binding more",
      ],
    },
    {
      certain: "resource-exhausted",
      means: "The launcher reached a limit on open files or processes.",
      fix: "Raise the limits on open files and processes (ulimit -n, ulimit -u).",
      says: ["system limit exceeded on number of", "The system limit on number of"],
    },
  ],
  symptoms: [
    {
      possible: ["launcher-failure", "not-fabric"],
      means: "The launcher failed, and could not find the text that says why.",
      says: ["You were supposed to get help about"],
    },
    {
      likely: ["launcher-failure", "bootstrap-interface"],
      block: true,
      means: "A daemon did not start, or did not report back.",
      says: [
        "was unable to reliably start one or more daemons",
        "daemon has unexpectedly failed after launch and before",
        "died unexpectedly with status",
        "does not know how to route a message to the specified daemon",
      ],
    },
    {
      possible: ["launcher-failure", "bootstrap-interface", "not-fabric"],
      means: "mpirun lost a daemon: its host died, was cut off, or ran out of memory.",
      says: ["has lost communication with a remote daemon", "Remote daemon: *on node {host}"],
    },
    {
      possible: ["launcher-failure", "version-mismatch"],
      means: "A rank could not join the launcher's runtime.",
      says: [
        "It looks like orte_init failed",
        "It looks like MPI runtime init failed",
        "It looks like prte_init failed",
        "ompi_rte_init failed",
        "orte_ess_init failed",
        "OPAL ERROR: *pmix",
      ],
    },
  ],
  endings: [
    {
      likely: ["not-fabric"],
      means: "The job reached mpirun's time limit.",
      says: ["The user-provided time limit for job execution has been reached"],
    },
  ],
  fallout: ["ORTE_ERROR_LOG", "PRTE ERROR", "noticed that the job aborted", "FORCE-TERMINATE AT"],
};
