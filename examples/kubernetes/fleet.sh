#!/usr/bin/env bash
# Runs cufault on every node that a label selects, and ends with the exit code of `cufault fleet`.
#
#   fleet.sh IMAGE SELECTOR [ARGUMENT_OF_FLEET...]
#
# IMAGE has cufault on its PATH. The records go to a new folder, named after the time, on the
# ReadWriteMany claim `cufault-records`. Paths in the arguments are relative to that volume.

set -Eeuo pipefail
# Without this, a failure of kubectl would be exit 1, which means a finding.
trap 'exit 4' ERR

examples=$(dirname "$0")
round=$(date -u +%Y%m%d-%H%M%S)

fail() {
  echo "fleet.sh: $2" >&2
  exit "$1"
}

# Prints "NODE USABLE_GPUS ALL_GPUS". The two differ when the device plugin finds a GPU unhealthy.
list_nodes() {
  kubectl get nodes --selector="$1" --output=go-template='{{range .items}}
    {{- .metadata.name}} {{or (index .status.allocatable "nvidia.com/gpu") 0}}
    {{- with index .status.capacity "nvidia.com/gpu"}} {{.}}{{end}}{{"\n"}}
  {{- end}}'
}

# create_job MANIFEST [PLACEHOLDER VALUE]...
create_job() {
  local manifest
  manifest=$(<"$examples/$1")
  set -- @ROUND@ "$round" @IMAGE@ "$image" "${@:2}"
  while (($# > 0)); do
    manifest=${manifest//"$1"/"$2"}
    shift 2
  done
  kubectl create --filename=- <<<"$manifest" >&2
}

# A Job whose pod is stuck on a dead node gets as far as FailureTarget, but not Failed.
wait_for_jobs() {
  local jobs
  while true; do
    jobs=$(kubectl get jobs --selector="cufault-round=$round" \
      --output=jsonpath='{range .items[*]}job {.status.conditions[*].type}{"\n"}{end}')
    [[ -n $jobs ]] || fail 4 "the Jobs of $round have been deleted"
    grep -qvE 'Complete|Failed|FailureTarget' <<<"$jobs" || return 0
    sleep 5
  done
}

as_yaml_items() {
  local word quote="'"
  for word; do
    printf "'%s', " "${word//$quote/$quote$quote}"
  done
}

(($# >= 2)) || fail 2 "usage: fleet.sh IMAGE SELECTOR [ARGUMENT_OF_FLEET...]"
image=$1 selector=$2
shift 2

nodes=$(list_nodes "$selector")
[[ -n $nodes ]] || fail 3 "no node matches '$selector'"
echo "The records go to $round/, which a later round can take as its --baseline." >&2

expected=''
while read -r node usable_gpus all_gpus; do
  create_job node-job.yaml @NODE@ "$node" @GPUS@ "$usable_gpus"
  expected+="$node ${all_gpus#0},"
done <<<"$nodes"
wait_for_jobs

create_job fleet-job.yaml @NODES@ "$expected" '"@ARGUMENTS@"' "$(as_yaml_items "$@")"
wait_for_jobs

status=$(kubectl get pods --selector="job-name=cufault-fleet-$round" \
  --output=jsonpath='{.items[*].status.containerStatuses[0].state.terminated.exitCode}')
[[ -n $status ]] || fail 4 "the verdict never came: see kubectl describe job cufault-fleet-$round"
kubectl logs "job/cufault-fleet-$round"
exit "$status"
