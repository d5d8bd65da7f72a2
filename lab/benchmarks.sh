#!/usr/bin/env bash
# Runs Intel's IMB-MPI1 and MVAPICH's OSU benchmarks through `wireup run --fix`, on two hosts whose device names are
# swapped, and prints their output. Needs a build and micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
export LAB_CONDA=${LAB_CONDA:-/var/tmp/wireup-lab/conda}
lab/conda.sh intelmpi mvapich
LAB_BENCHMARKS=1 LAB_HOSTS=2 exec lab/test.sh benchmarks "$@"
