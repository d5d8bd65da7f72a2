export const STACK_TITLES = {
  openmpi: "Open MPI",
  ucx: "UCX",
  libfabric: "libfabric",
  mpich: "MPICH",
  mvapich2: "MVAPICH2",
  mvapich: "MVAPICH",
  intelmpi: "Intel MPI",
  hpmpi: "HP-MPI",
  nccl: "NCCL",
} as const;

export type StackName = keyof typeof STACK_TITLES;

export const STACK_NAMES = Object.keys(STACK_TITLES) as StackName[];

/** Variables of the known stacks. No others are collected, or taken from the caller's environment. */
export const STACK_VARIABLE_PREFIXES = [
  "OMPI_MCA_",
  "UCX_",
  "NCCL_",
  "FI_",
  "PSM2_",
  "PSM3_",
  "HFI_",
  "MV2_",
  "MVP_",
  "MPIR_CVAR_",
  "MPICH_",
  "I_MPI_",
  "MPI_IC",
  "MPI_IB_",
  "MPI_HASIC_",
  "DAT_",
  "DAPL_",
] as const;

export function isStackVariable(name: string): boolean {
  return STACK_VARIABLE_PREFIXES.some((prefix) => name.startsWith(prefix));
}
