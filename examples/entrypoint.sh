#!/bin/sh
# Checks RDMA as this container sees it, then becomes the container's command. In a Dockerfile:
#   COPY wireup entrypoint.sh /usr/local/bin/
#   ENTRYPOINT ["entrypoint.sh"]
#
# An error, such as too low a locked-memory limit, stops the container. WIREUP_FLAGS=--strict makes warnings stop it
# too, such as devices that were not passed in. If wireup itself fails, hangs or is missing, the command still starts.

# The command owns standard input and output.
report=$(timeout -k 2 "${WIREUP_DEADLINE:-30}" wireup check --via local ${WIREUP_FLAGS-} </dev/null)
status=$?
if [ -n "$report" ] && [ "$status" -le 1 ]; then
  printf '%s\n' "$report" >&2
  [ "$status" = 0 ] || exit 1
else
  echo "entrypoint: wireup gave no verdict (status $status); starting anyway" >&2
fi
exec "$@"
