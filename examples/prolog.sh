#!/bin/sh
# Drains the nodes of a new job that have lost RDMA while their peers have not. In slurm.conf:
#   PrologSlurmctld=/etc/slurm/prolog.sh
#
# It runs on the controller, because only a comparison tells a broken node from a fault that all share. SlurmUser must
# be able to ssh to the nodes. Nothing of the job but its node list is looked at.
#
# Any status but 0 makes Slurm requeue the job, or cancel an interactive one. So there is no `set -e`, and whatever goes
# wrong with wireup lets the job start.

: "${WIREUP:=wireup}"
: "${WIREUP_DEADLINE:=30}"    # seconds for the whole check; each node gets half
: "${WIREUP_MOST_DRAINED:=8}" # by this script in the whole cluster, until an administrator resumes some
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
export PATH

log() { logger -t wireup-prolog -- "job $SLURM_JOB_ID: $*"; }
slurm() { timeout -k 1 10 "$@" </dev/null; }

# As a node's Prolog it would have no peers to compare with, and its status would drain the node that it ran on.
[ "$SLURM_SCRIPT_CONTEXT" = prolog_slurmctld ] || { log "install this as PrologSlurmctld"; exit 0; }
nodes=$(slurm scontrol show hostnames "$SLURM_JOB_NODELIST") || exit 0
[ "$(echo "$nodes" | wc -l)" -gt 1 ] || exit 0

# A file, since a pipe would be held open past the deadline by any process that wireup left behind.
list=$(mktemp) || exit 0
trap 'rm -f "$list"' EXIT
# The site file is then /etc/wireup.json. Not srun: the job has no steps until this script ends.
cd / && timeout -k 2 "$WIREUP_DEADLINE" "$WIREUP" check --drain --via ssh --hosts "$SLURM_JOB_NODELIST" \
  --timeout "$(((WIREUP_DEADLINE + 1) / 2))" </dev/null >"$list" 2>&1 ||
  { log "no verdict (status $?): $(head -n 1 "$list")"; exit 0; }

status=0
while read -r node reason; do
  echo "$nodes" | grep -Fqx -- "$node" || { log "$node $reason"; continue; }
  reasons=$(slurm sinfo --noheader --Node --states=drain --format='%N %E') || break
  if [ "$(echo "$reasons" | sort -u | grep -c '^[^ ]* wireup: ')" -ge "$WIREUP_MOST_DRAINED" ]; then
    log "not draining $node, as $WIREUP_MOST_DRAINED nodes are drained already: $reason"
  elif slurm scontrol update NodeName="$node" State=DRAIN Reason="wireup: $reason"; then
    log "drained $node: $reason"
    status=1
  fi
done <"$list"
exit "$status"
