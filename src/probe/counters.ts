/** The counters of a port that rise when it has to send again: Soft-RoCE, mlx5, bnxt_re and irdma. */
const RESEND_COUNTERS = [
  "rcvd_seq_err",
  "packet_seq_err",
  "local_ack_timeout_err",
  "seq_err_naks_rcvd",
  "to_retransmits",
  "RetransSegs",
];

export function resendCounterFiles(device: string, port: number): string[] {
  return RESEND_COUNTERS.map((name) => `/sys/class/infiniband/${device}/ports/${port}/hw_counters/${name}`);
}

/** How far the counters rose between two readings of those that exist. */
export function rise(before: readonly string[], after: readonly string[]): number | undefined {
  const sum = (values: readonly string[]): number => values.reduce((total, value) => total + Number(value), 0);
  const difference = sum(after) - sum(before);
  return before.length > 0 && before.length === after.length && difference >= 0 ? difference : undefined;
}
