# Prints a host's packet counters and, when $mark is set, the job's processes there.
PATH=$PATH:/usr/bin:/bin
printf '\nwireup-look\n'
cd /sys/class/infiniband 2>/dev/null && for file in */ports/*/counters/port_*_packets */ports/*/hw_counters/*_pkts; do
  read -r value 2>/dev/null <"$file" && echo "counter $file $value"
done

backtrace() {
  limit=
  ! command -v timeout >/dev/null || limit="timeout $trace_seconds"
  if command -v eu-stack >/dev/null; then
    $limit eu-stack -1 -p "$1"
  elif command -v gdb >/dev/null; then
    $limit gdb -nx -batch -iex 'set auto-load off' -iex 'set print frame-arguments none' -p "$1" -ex 'bt 64'
  fi 2>/dev/null </dev/null | grep '^#' | cut -c1-300 | while read -r frame; do printf 'frame %s %s\n' "$1" "$frame"; done
}

# Debuggers would otherwise fetch symbols from the network.
export DEBUGINFOD_URLS=
traced=0
[ -z "$mark" ] || for pid in $(grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3); do
  read -r stat 2>/dev/null <"/proc/$pid/stat" && read -r name <"/proc/$pid/comm" || continue
  [ -z "$program" ] || [ "$name" = "$program" ] || continue
  rank=$(tr '\0' '\n' <"/proc/$pid/environ" | grep -E "^($rank_variables)=[0-9]+\$" | tr '\n' ,)
  [ -n "$rank" ] || [ -n "$unranked" ] || continue
  stat=${stat##*) }
  printf 'process %s %s %s %s\n' "$pid" "${stat%% *}" "${rank:-,}" "$name"
  case $name in sh | bash | dash) continue ;; esac
  traced=$((traced + 1))
  [ "$traced" -gt 16 ] || backtrace "$pid" &
done
wait
echo wireup-look-end
