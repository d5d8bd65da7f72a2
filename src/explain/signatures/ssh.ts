import type { Library } from "../signature.js";

export const ssh: Library = {
  name: "ssh",
  faults: [
    {
      certain: "launcher-failure",
      means: "ssh cannot reach a host.",
      fix: "Correct the host list, or bring up the host and its sshd.",
      says: ["ssh: connect to host {host}", "ssh: Could not resolve hostname {host}"],
    },
    {
      likely: ["launcher-failure"],
      means: "ssh cannot log in without a prompt.",
      fix: "Set up key or host-based login and known_hosts between all the hosts.",
      says: [
        "Host key verification failed",
        "ssh: No such file or directory",
        "Permission denied (publickey",
        "Permission denied, please try again",
        "Too many authentication failures",
        "_exchange_identification:",
        "Access denied by pam_slurm",
        "Access denied: user*has no active jobs",
        "ssh: command not found",
        "ssh: not found",
        "Bad owner or permissions on",
        "ssh_askpass:",
        "Command 'ssh *exit status 255",
        "Command '['ssh'*exit status 255",
        "ssh exited with exit code 255",
      ],
    },
  ],
  harmless: [{ says: ["Warning: Permanently added"], because: "ssh met a host for the first time." }],
};
