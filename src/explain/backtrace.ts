import type { Verdict } from "./signature.js";

const FRAME = /\[0x[\da-f]{4,16}\]|\b0x[\da-f]{8,16} |#\d{1,3} /i;
const SIGNAL_HANDLING =
  /libc[.-]|libpthread|libucs\.|libgfortran|ucs_(?:handle_error|error_signal|debug)|sighandler|signal_handler|backtrace|stackframe|__restore_rt|killpg|sigaction|__mem(?:cpy|move|set)/;
const COMMUNICATION =
  /lib(?:mpi|pmpi|open-|uc[ptm]|nccl|rccl|fabric|ibverbs|mlx|rdmacm|dapl|dat|psm|pmi|hcoll)|mca_|\b(?:P?MPI[DRU_]|uc[pt]_|nccl|ibv_|rdma_|dapl|ompi_|opal_|ofi_|psm)/;

const IN_PROGRAM: Verdict = {
  likely: ["not-fabric"],
  means: "The program crashed in its own code. Any library frames above it only handle the signal.",
  fix: "Debug the program at the first frame of its own.",
};

const IN_LIBRARY: Verdict = {
  possible: ["not-fabric", "version-mismatch", "transport-unavailable"],
  means:
    "The program crashed inside a communication library: it passed a bad buffer, or GPU memory to a build without GPU support, or the libraries do not match.",
};

/** Judges a crash by the first frame that is not part of handling the signal. */
export function judgeBacktrace(lines: readonly string[]): Verdict | undefined {
  const frame = lines.find((line) => FRAME.test(line) && !SIGNAL_HANDLING.test(line));
  if (frame === undefined) return undefined;
  return COMMUNICATION.test(frame) ? IN_LIBRARY : IN_PROGRAM;
}
