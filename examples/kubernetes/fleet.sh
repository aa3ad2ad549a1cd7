#!/usr/bin/env bash
# Runs cufault on every node that a label selects, and ends with the exit code of `cufault fleet`.
#
#   fleet.sh IMAGE SELECTOR [ARGUMENT_OF_FLEET...]
#
# IMAGE has cufault on its PATH. The records go to a new folder, named after the time, on the
# ReadWriteMany claim `cufault-records`. Paths in the arguments are relative to that volume.
# RUNTIME_CLASS overrides the pods' RuntimeClass, which is `nvidia` if the cluster has that.

set -Eeuo pipefail
# Without this, a failure of kubectl would be exit 1, which means a finding.
trap 'exit 4' ERR

examples=$(dirname "$0")
round=$(date -u +%Y%m%d-%H%M%S)

fail() {
  echo "fleet.sh: $2" >&2
  exit "$1"
}

# Prints "NODE GPUS LIMITS": how many GPUs or MIG instances the node has, and the resource limits of
# a pod that takes all the healthy ones. Under time-slicing, a resource counts each GPU's replicas.
list_nodes() {
  # shellcheck disable=SC2016 # These are the template's variables.
  kubectl get nodes --selector="$1" --output=go-template='{{range .items}}
    {{- range $key, $value := .metadata.labels}}label {{$key}} {{$value}}{{"\n"}}{{end}}
    {{- range $key, $value := .status.capacity}}capacity {{$key}} {{$value}}{{"\n"}}{{end}}
    {{- range $key, $value := .status.allocatable}}allocatable {{$key}} {{$value}}{{"\n"}}{{end -}}
    node {{.metadata.name}}{{"\n"}}
  {{- end}}' | awk '
    $1 == "label" { labels[$2] = $3 }
    $1 == "node" { print $2, gpus + 0, "{" limits "}"; gpus = 0; limits = ""; split("", labels) }
    $2 !~ /^nvidia\.com\/(gpu|gpu\.shared|mig-.*)$/ { next }
    $1 == "allocatable" && $3 != 0 { limits = limits $2 ": " $3 ", " }
    $1 == "capacity" {
      sub(/\.shared$/, "", $2)
      sub(/k$/, "000", $3)
      replicas = labels[$2 ".replicas"] + 0
      gpus += int($3 / (replicas > 1 ? replicas : 1))
    }'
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

# Where NVIDIA's container runtime is not the default, a pod sees no GPU unless it names that class.
runtime_class=${RUNTIME_CLASS-$(kubectl get runtimeclass nvidia --ignore-not-found \
  --output=jsonpath='{.metadata.name}')}

expected=''
while read -r node gpus limits; do
  create_job node-job.yaml @NODE@ "$node" '"@LIMITS@"' "$limits" \
    '"@RUNTIME_CLASS@"' "${runtime_class:-null}"
  expected+="$node ${gpus#0},"
done <<<"$nodes"
wait_for_jobs

create_job fleet-job.yaml @NODES@ "$expected" '"@ARGUMENTS@"' "$(as_yaml_items "$@")"
wait_for_jobs

status=$(kubectl get pods --selector="job-name=cufault-fleet-$round" \
  --output=jsonpath='{.items[*].status.containerStatuses[0].state.terminated.exitCode}')
[[ -n $status ]] || fail 4 "the verdict never came: see kubectl describe job cufault-fleet-$round"
kubectl logs "job/cufault-fleet-$round"
exit "$status"
