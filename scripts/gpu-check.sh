#!/usr/bin/env bash
# Checks and benchmarks Serrate on a GPU host. `npm run gpu:bundle` ships it as run.sh, beside all that it needs.
#
#   bash run.sh [--cpu-only] [--baseline FILE] [--limit-percent N] [benchmark flags, such as --rows 400000]
#
# --cpu-only rehearses on the simulated GPU. --limit-percent scales the time limits. Logs and JSON go to
# $SERRATE_RESULTS, or to ./results. The exit code is 1 if any step fails or is not finished.
set -euo pipefail

# The four phases run in turn. With the time that a step gets to stop, they take at most 583 seconds.
readonly UNPACK_SECONDS=15 DOCTOR_SECONDS=20 TEST_SECONDS=210 BENCH_SECONDS=330 STOP_SECONDS=2
# What compute-sanitizer prints when it cannot watch this GPU at all, as opposed to finding a fault.
readonly SANITIZER_REFUSAL='^=+ Error: (Device not supported|Failed to initialize|.*debugging is disabled)'
readonly SANITIZER_TOOLS=(memcheck racecheck initcheck)

refuse() {
  echo "$1" >&2
  exit 2
}

cpu_only=false
limit_percent=100
baseline=
bench_flags=()
while (($# > 0)); do
  case $1 in
    --cpu-only) cpu_only=true ;;
    --baseline=* | --limit-percent=*) set -- "$1" "${1%%=*}" "${1#*=}" "${@:2}" ;;
    --baseline)
      [[ -f ${2:-} ]] || refuse "--baseline needs the bench.json of an earlier run, and \"${2:-}\" is no file."
      baseline=$(realpath "$2")
      shift
      ;;
    --limit-percent)
      [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || refuse '--limit-percent needs a whole number from 1.'
      limit_percent=$2
      shift
      ;;
    *) bench_flags+=("$1") ;;
  esac
  shift
done

mkdir -p "${SERRATE_RESULTS:-results}"
results=$(realpath "${SERRATE_RESULTS:-results}")
[[ $baseline != "$results/bench.json" ]] || refuse "This run would overwrite its baseline $baseline. Copy that first."
cd "$(dirname "${BASH_SOURCE[0]}")"
work=$(mktemp -d)
# Each step has a process group of its own, which an interrupt does not reach.
trap 'kill $(cat "$work"/*.pid 2>/dev/null) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
rm -f "$results/bench.json"
: >"$results/summary.txt"

decompress() {
  if command -v xz >/dev/null; then
    xz --decompress --stdout "$1"
  elif command -v python3 >/dev/null; then
    python3 -c 'import lzma, shutil, sys; shutil.copyfileobj(lzma.open(sys.argv[1]), sys.stdout.buffer)' "$1"
  else
    echo "Unpacking $1 needs xz or python3." >&2
    return 1
  fi
}

# unpack_programs FOLDER
unpack_programs() {
  mkdir "$1/bin"
  decompress node.xz >"$1/bin/node"
  chmod +x "$1/bin/node"
  if [[ -f compute-sanitizer.tar.xz ]]; then decompress compute-sanitizer.tar.xz | tar -x -C "$1"; fi
}
export -f decompress unpack_programs

# record STEP SECONDS VERDICT
record() {
  printf '%-16s %4d s  %s\n' "$@" | tee -a "$results/summary.txt"
}

# step NAME LIMIT_SECONDS COMMAND...: runs the command into NAME.log, and records how it went.
step() {
  local name=$1 limit=$((($2 * limit_percent + 99) / 100)) start=$SECONDS status=0 verdict
  TMPDIR=$work timeout --kill-after "$STOP_SECONDS" "$limit" "${@:3}" >"$results/$name.log" 2>&1 &
  echo $! >"$work/$name.pid"
  wait $! || status=$?
  rm "$work/$name.pid"
  if grep -Eq "$SANITIZER_REFUSAL" "$results/$name.log"; then
    verdict='not run: compute-sanitizer refuses this GPU'
  elif ((status == 0)); then
    verdict=${success:-passed}
  elif ((status == 124 || (status == 137 && SECONDS - start >= limit))); then
    verdict="NOT FINISHED within $limit s"
  else
    verdict=FAILED
  fi
  if ((status != 0)) || [[ ${is_shown:-} ]]; then printf '\n== %s\n%s\n' "$name" "$(tail -n 200 "$results/$name.log")"; fi
  record "$name" $((SECONDS - start)) "$verdict"
}

has_failed() {
  grep -Eq 'FAILED|NOT FINISHED' "$results/summary.txt"
}

# Prints the summary and exits.
finish() {
  printf '\n== summary after %d s, with logs in %s\n' "$SECONDS" "$results"
  cat "$results/summary.txt"
  if has_failed; then exit 1; fi
  exit 0
}

# parity NAME FILTER...: the portable CPU code is there for the GPU to be compared with.
parity() {
  SERRATE_TEST_VARIANTS="portable,$gpu_variant" step "tests-$1" "$TEST_SECONDS" node test/run.js "${@:2}"
}

# sanitize TOOL. API errors are not faults here: tests provoke some on purpose, and Serrate checks every call.
sanitize() {
  if $cpu_only; then
    record "$1" 0 'not run: --cpu-only'
  elif ! command -v compute-sanitizer >/dev/null; then
    record "$1" 0 'not run: compute-sanitizer is neither in the bundle nor on this host'
  else
    SERRATE_TEST_VARIANTS=GPU SERRATE_TEST_RUNS=0.2 step "$1" "$TEST_SECONDS" \
      compute-sanitizer --tool "$1" --error-exitcode 1 --target-processes all --report-api-errors no \
      node test/run.js backend/{device-batches,features,packed-arrow,parity,raw-text,stream-orders} sampling/loading
  fi
}

# The reader is the package's own, with the host's Python.
read_in_pytorch() {
  local probe='import serrate.torch, torch; assert torch.cuda.is_available(), "this PyTorch cannot use the GPU"'
  if $cpu_only; then
    record pytorch 0 'not run: --cpu-only'
  elif PYTHONPATH=python timeout "$DOCTOR_SECONDS" python3 -B -c "$probe" >"$results/pytorch.log" 2>&1; then
    SERRATE_PYTHON=python3 step pytorch $((TEST_SECONDS - DOCTOR_SECONDS)) node test/run.js --interop pytorch-ipc
  else
    record pytorch 0 "not run: $(tail -n 1 "$results/pytorch.log")"
  fi
}

# bench STEP LIMIT_SECONDS FLAG...
bench() {
  local flags=(--runs 3 --data "$work/data" --keep "$work/kept") hooks=()
  if $cpu_only; then flags+=(--rows 20000) hooks=(SERRATE_TEST_GPU=simulated); fi
  step "$1" "$2" env ${hooks[@]+"${hooks[@]}"} \
    node bench/main.js "${flags[@]}" ${bench_flags[@]+"${bench_flags[@]}"} --device cuda "${@:3}"
}

unset SERRATE_REQUIRE_GPU SERRATE_TEST_GPU SERRATE_TEST_BLOCK_BYTES SERRATE_TEST_BLOCK_ROWS
export SERRATE_ADDON=$PWD/serrate_test.node
step unpack "$UNPACK_SECONDS" bash -euo pipefail -c 'unpack_programs "$0"' "$work"
# The host's own sanitizer comes first: it matches the host's driver.
export PATH="$work/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:$work/compute-sanitizer"
has_failed || is_shown=true step doctor "$DOCTOR_SECONDS" node bin/serrate.js doctor
if has_failed; then finish; fi

if $cpu_only; then
  gpu_variant='simulated GPU'
  success='rehearsed on the simulated GPU'
elif grep -q 'cuda:0' "$results/doctor.log"; then
  gpu_variant=GPU
  export SERRATE_REQUIRE_GPU=1
else
  record gpu 0 'FAILED: none can be used, and doctor.log says why. --cpu-only rehearses without one'
  finish
fi

parity backend backend/ formats/{arrow-types,text-} loader/batches loader/bad-rows &
parity ops ops/ &
parity sampling sampling/{draws,edges,errors,guards,loading,masks,negative,retrieve,sequence,tdm}.test &
read_in_pytorch &
for tool in "${SANITIZER_TOOLS[@]}"; do sanitize "$tool" & done
for input in arrow tdm negatives; do bench "make-$input" "$TEST_SECONDS" --prepare-only --only "gpu-$input" & done
wait
is_shown=true bench bench "$BENCH_SECONDS" --strict --json "$results/bench.json" ${baseline:+--baseline "$baseline"}
finish
