import type { Library } from "../signature.js";

/** The launcher of MPICH and Intel MPI, and MPD before it. */
export const hydra: Library = {
  name: "Hydra",
  debug: "HYDRA_DEBUG=1",
  fixes: {
    "bootstrap-interface":
      "Open the firewall between the hosts, and name an interface that all of them reach with -iface.",
  },
  faults: [
    {
      likely: ["launcher-failure"],
      means: "mpiexec cannot read its list of hosts.",
      says: ["unable to open host file", "error parsing hostfile", "error parsing machinefile"],
    },

    {
      likely: ["bootstrap-interface", "launcher-failure"],
      means: "A proxy cannot connect back to mpiexec.",
      says: [
        'unable to connect from "{host}',
        "unable to connect to server*check for firewalls",
        "unable to find interface",
        "unable to connect to the main server",
        "unable to get network interface IP",
        "unable to get IP address for",
        "unable to listen on port",
      ],
    },
    {
      likely: ["launcher-failure", "bootstrap-interface"],
      means: "A host's name does not resolve.",
      says: ["unable to get host address for", "HYD*getaddrinfo returned error"],
    },
    {
      likely: ["launcher-failure", "bootstrap-interface"],
      means: "Hydra could not start its proxy on a host.",
      says: [
        "unable to run bstrap_proxy on {host}",
        "unable to run bstrap_proxy",
        "unable to run proxy on {host}",
        "error setting up the bootstrap proxies",
        "error setting up the boostrap proxies",
        "_proxy: No such file",
        "_proxy: command not found",
        "_proxy: not found",
        "_proxy: error while loading",
        "cannot launch processes on remote host",
        "cannot connect to local mpd",
        "mpdboot_*(handle_mpd_output",
        "unable to start all procs",
        "Launch proxy failed",
        "mpd failed:",
        "downstream from host {host}*exited with status",
        "unable to find a valid launcher",
        "unrecognized launcher",
        "unable to get path to the*executable",
        "unable to initialize the bootstrap server",
        "executing task of job*failed",
        "commlib error: ",
        "PMI handler returned error",
        "unrecognized PMI command",
        "no mpd is running on this host",
        "mpdboot_*failed to",
      ],
    },
    {
      likely: ["launcher-failure", "not-fabric"],
      means: "The program, or its folder, is not there on a host.",
      fix: "Give the program's full path, on a file system that every host mounts.",
      says: ["execvp error on file", "unable to change wdir to"],
    },
    {
      likely: ["launcher-failure", "not-fabric"],
      means: "mpiexec does not understand its command line, which may be meant for another MPI.",
      says: ["match_arg*unrecognized argument", "error parsing parameters"],
    },
  ],
  endings: [
    {
      likely: ["not-fabric"],
      means: "The job reached mpiexec's time limit.",
      says: ["APPLICATION TIMED OUT"],
    },

    {
      possible: ["not-fabric", "version-mismatch"],
      means: "A rank crashed, and the log does not show where.",
      says: ["killed by signal 11", "KILLED BY SIGNAL: 11", "EXIT STRING: Segmentation fault", "EXIT CODE: 139"],
    },
    {
      possible: ["not-fabric"],
      means: "A rank was killed, for want of memory or because another had failed.",
      says: ["killed by signal 9", "KILLED BY SIGNAL: 9", "EXIT STRING: Killed"],
    },
  ],
  fallout: [
    "BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES",
    "= PID*RUNNING AT {peer}",
    "caused collective abort of all ranks",
    "assert (!closed) failed",
    "callback returned error",
    "error waiting for event",
    "returned error waiting for completion",
    "one of the processes terminated badly",
    "check exit codes error",
    "HYD*write error",
    "APPLICATION TERMINATED WITH THE EXIT STRING",
  ],
  symptoms: [
    {
      possible: ["launcher-failure", "bootstrap-interface", "not-fabric"],
      means: "A proxy ended, or never reported back.",
      vague: true,
      says: ["check_exit_codes (", "HYD_bstrap_setup", "[mpiexec@*HYD*unable to", "[proxy:*HYD*unable to"],
    },
  ],
};
