import { UsageError } from "./errors.js";

export const MIB = 1024 * 1024;

export const LIMITS = {
  hosts: 50_000,
  hostOutputBytes: 16 * MIB,
  archiveBytes: 4096 * MIB,
  logLineBytes: 64 * 1024,
} as const;

const NAMES = {
  hosts: "50,000 hosts",
  hostOutputBytes: "16 MiB of output from one host",
  archiveBytes: "4 GiB unpacked from one archive",
} as const;

export function limitExceeded(limit: keyof typeof NAMES, subject: string): UsageError {
  return new UsageError(`${subject} is past the limit of ${NAMES[limit]}`);
}
