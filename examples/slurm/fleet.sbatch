#!/usr/bin/env bash
# Runs cufault on every node of the allocation, and ends with the exit code of `cufault fleet`.
#
#   sbatch --nodelist='gpu[01-16]' fleet.sbatch --out before
#   sbatch --nodelist='gpu[01-16]' fleet.sbatch --out after --baseline before --expect-driver 595.45.04
#
#   --out DIR               A new or empty folder that all nodes share. Default: cufault-JOBID.
#   --cufault PATH          The program, at the same path on all nodes. Default: the one on PATH.
#   --node-timeout SECONDS  A node that takes longer is stopped, and fails. Default: 1200.
#   --max-risk LEVEL        `xid` adds the cases that leave an Xid. Default: quiet.
#   --run-arg WORD          One more argument of `cufault run`. Repeatable.
#   --bench-suite PATH      Default: platform.
#   --driver-dir DIR        For both `cufault run` and `cufault bench`.
#   --nodes FILE            Nodes that must report, besides those of the allocation.
#   --json FILE             Where the verdict goes. Default: fleet.json in the folder.
#
# All other arguments go to `cufault fleet`.

#SBATCH --job-name=cufault
#SBATCH --output=cufault-%j.out
#SBATCH --time=30
# Every GPU of each node, with no neighbour to disturb the benchmark.
#SBATCH --exclusive
#SBATCH --mem=0
# A node's failure is a result: it must neither end the job nor start it again elsewhere.
#SBATCH --no-kill
#SBATCH --no-requeue

set -euo pipefail

# Seconds that the job needs after the node timeout, to stop the steps and judge the records.
readonly closing_seconds=60

refuse() {
  echo "fleet.sbatch: $*" >&2
  exit 2
}

parse_arguments() {
  out=cufault-$SLURM_JOB_ID cufault=cufault node_timeout=1200 max_risk=quiet bench_suite=platform
  expected_nodes=/dev/null verdict_file=''
  run_arguments=() driver_arguments=() fleet_arguments=()
  while (($# > 0)); do
    if [[ $1 == --*=* ]]; then
      set -- "${1%%=*}" "${1#*=}" "${@:2}"
    fi
    case $1 in
      --out) out=${2-} ;;
      --cufault) cufault=${2-} ;;
      --node-timeout) node_timeout=${2-} ;;
      --max-risk) max_risk=${2-} ;;
      --run-arg) run_arguments+=("${2-}") ;;
      --bench-suite) bench_suite=${2-} ;;
      --driver-dir) driver_arguments=(--driver-dir "${2-}") ;;
      --nodes) expected_nodes=${2-} ;;
      --json) verdict_file=${2-} ;;
      *)
        fleet_arguments+=("$1")
        shift
        continue
        ;;
    esac
    [[ -n ${2-} ]] || refuse "$1 needs a value"
    shift 2
  done
}

check_time_limits() {
  [[ $node_timeout =~ ^[1-9][0-9]*$ ]] || refuse "--node-timeout takes seconds, not '$node_timeout'"
  local end
  end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$SLURM_JOB_ID" --format=%e)
  # A job without a time limit has a word, not a timestamp, as its end time.
  if [[ $end =~ ^[0-9]+$ ]] && (($(date +%s) + node_timeout + closing_seconds > end)); then
    refuse "a node that hangs would outlast the job: raise sbatch's --time, or lower --node-timeout"
  fi
}

# Finds a mistake now, and not after the nodes have done their work.
check_arguments() {
  type -P -- "$cufault" >/dev/null || refuse "cannot run '$cufault': give its path with --cufault"
  [[ -r $expected_nodes && ! -d $expected_nodes ]] || refuse "cannot read '$expected_nodes'"
  local empty message status=0
  empty=$(mktemp -d)
  message=$("$cufault" fleet "$empty" "${fleet_arguments[@]}" 2>&1) || status=$?
  rmdir "$empty"
  # Without records, valid arguments give 1 or 3.
  ((status == 1 || status == 3)) || refuse "$message"
}

# Earlier records would be taken for those of a node that has died, and may be the only baseline.
claim_folder() {
  mkdir -p -- "$out" || refuse "cannot create '$out'"
  [[ -z $(ls -A -- "$out") ]] || refuse "'$out' is not empty: give --out a new folder"
  out=$(realpath -- "$out")
  mkdir "$out/logs" "$out/unfinished" || refuse "cannot write to '$out'"
}

# Prints "NODE GPUS" for each node of the allocation, or "NODE" if Slurm knows of no GPU on it.
allocated_nodes() {
  scontrol show hostnames "$SLURM_JOB_NODELIST"
  # A node's resources read like "gpu:a100:2(S:0,1),gpu:t4:1,nic:1".
  sinfo --all --noheader --Node --nodes="$SLURM_JOB_NODELIST" --format='%N %G' | awk '{
    gsub(/\([^)]*\)/, "", $2)
    gpus = 0
    for (i = split($2, resources, ","); i > 0; i--)
      if (resources[i] ~ /^gpu:/) gpus += fields[split(resources[i], fields, ":")]
    if (gpus) print $1, gpus
  }'
}

# Gives each node of several lists one line, with the first count of GPUs that any of them states.
merge_nodes() {
  awk '{ sub(/#.*|\r$/, "") }
       NF && gpus[$1] == "" { gpus[$1] = NF > 1 ? " " $2 : "" }
       END { for (node in gpus) print node gpus[node] }' "$@" | sort
}

# Runs on the node. Its records reach the output folder only if it finishes both commands, so that
# half of a test is never taken for a whole test.
test_this_node() {
  export CUFAULT_NODE=$SLURMD_NODENAME
  local folder=$out/unfinished/$CUFAULT_NODE
  mkdir "$folder" || return

  record() {
    "$cufault" "$@" "${driver_arguments[@]}" --device all --json "$folder/"
    # A finding or an unhealthy GPU is in the record, for `cufault fleet` to judge. A signal is not.
    (($? < 128)) && [[ -n $(find "$folder" -name "$1-*.json") ]]
  }
  record run --max-risk "$max_risk" "${run_arguments[@]}" &&
    record bench --suite "$bench_suite" &&
    mv "$folder"/*.json "$out" &&
    rmdir "$folder"
}

# Each node has a step of its own, because one step for all cannot start if any node is dead.
run_step() {
  local node=$1 gpus=$2 program
  # Only this node has Slurm's copy of the script, so the function is sent as text.
  program=$(
    declare -p out cufault max_risk bench_suite run_arguments driver_arguments
    declare -f test_this_node
    echo test_this_node
  )
  # srun reads the job's GPU options from these, and they conflict with the step's --gres.
  unset SLURM_GPUS SLURM_GPUS_PER_NODE SLURM_GPUS_PER_SOCKET SLURM_GPUS_PER_TASK \
    SLURM_NTASKS_PER_GPU SLURM_TRES_PER_TASK
  # A step gets the GPUs that --exclusive gave the job only if it asks for them. srun's own --time
  # needs the node's help to end a step, which a dead node does not give.
  timeout --verbose --kill-after=10 "$node_timeout" \
    srun --nodelist="$node" --nodes=1 --ntasks=1 ${gpus:+"--gres=gpu:$gpus"} --export=ALL \
    "$BASH" -c "$program"
}

main() {
  [[ -n ${SLURM_JOB_ID-} ]] || refuse "submit this script with sbatch"
  parse_arguments "$@"
  check_time_limits
  check_arguments
  claim_folder

  local allocation node gpus
  allocation=$(allocated_nodes | merge_nodes)
  merge_nodes <(cat -- "$expected_nodes") - <<<"$allocation" >"$out/nodes.txt"
  while read -r node gpus; do
    run_step "$node" "$gpus" </dev/null >"$out/logs/$node.log" 2>&1 &
  done <<<"$allocation"
  echo "Each node's console is in $out/logs."
  # Only the records say how a step went: srun exits with 0 if its node dies.
  wait
  rmdir --ignore-fail-on-non-empty "$out/unfinished"

  exec "$cufault" fleet "$out" --nodes "$out/nodes.txt" --json "${verdict_file:-$out/fleet.json}" \
    "${fleet_arguments[@]}"
}

main "$@"
