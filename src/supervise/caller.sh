[ "${1-}" = run ] && [ -r /proc/$$/status ] || exec node "$0" "$@"
while read -r _k _v; do [ "$_k" != SigIgn: ] || WIREUP_CALLER="$(ulimit -Sn) $_v"; done </proc/$$/status
for _k in 3 4 5 6 7 8 9; do [ ! -e /proc/$$/fd/$_k ] || WIREUP_CALLER="$WIREUP_CALLER $_k"; done
export WIREUP_CALLER
set -- node "$0" "$@"
