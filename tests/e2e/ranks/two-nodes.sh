#!/bin/sh
# Runs an `mpirun` command on two nodes, 10.9.0.1 and 10.9.0.2. Each is a network namespace with a host name of its own,
# and a virtual cable joins the two. Start it in new namespaces, so that the machine's own network stays as it is.
set -eu

# `mpirun` calls this script again in place of ssh, with a host and a command line.
if [ -n "${SECOND_NODE:-}" ]; then
  shift
  exec nsenter --target "$SECOND_NODE" --net --uts sh -c "$*"
fi

unshare --net --uts sleep 3600 >/dev/null 2>&1 &
export SECOND_NODE=$!
trap 'kill $SECOND_NODE' EXIT
until [ "$(cat /proc/$SECOND_NODE/comm)" = sleep ]; do sleep 0.01; done

ip link add cable type veth peer name cable netns $SECOND_NODE
set_up='hostname "node$0" && ip address add "10.9.0.$0/24" dev cable && ip link set cable up && ip link set lo up'
sh -c "$set_up" 1
nsenter --target $SECOND_NODE --net --uts sh -c "$set_up" 2

OMPI_MCA_plm_rsh_agent=$0 "$@"
