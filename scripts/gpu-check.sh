#!/usr/bin/env bash
# Checks and benchmarks Serrate on a GPU host. `npm run gpu:bundle` ships it as run.sh, beside all that it needs.
#
#   bash run.sh [--cpu-only] [benchmark flags, such as --rows 400000 --runs 3]
#
# --cpu-only rehearses every step that needs no GPU. Logs and JSON go to $SERRATE_RESULTS, or to ./results. The exit code is 1 if
# any step fails.
set -euo pipefail

# What compute-sanitizer prints when it cannot watch this GPU at all, as opposed to finding a fault.
readonly SANITIZER_REFUSAL='^=+ Error: (Device not supported|Failed to initialize|.*debugging is disabled)'

cpu_only=false
bench_flags=()
for argument in "$@"; do
  if [[ $argument == --cpu-only ]]; then cpu_only=true; else bench_flags+=("$argument"); fi
done

mkdir -p "${SERRATE_RESULTS:-results}"
results=$(cd "${SERRATE_RESULTS:-results}" && pwd)
cd "$(dirname "${BASH_SOURCE[0]}")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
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

unpack_programs() {
  mkdir "$work/bin"
  decompress node.xz >"$work/bin/node"
  chmod +x "$work/bin/node"
  if [[ -f compute-sanitizer.tar.xz ]]; then decompress compute-sanitizer.tar.xz | tar -x -C "$work"; fi
  # The host's own sanitizer comes first: it matches the host's driver.
  export PATH="$work/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:$work/compute-sanitizer"
}

# record STEP VERDICT
record() {
  printf '%-12s %s\n' "$1" "$2" >>"$results/summary.txt"
}

# logged STEP COMMAND...: runs the command, shows its output and keeps it in STEP.log.
logged() {
  printf '\n== %s\n' "$1"
  "${@:2}" 2>&1 | tee "$results/$1.log"
}

# check STEP COMMAND...
check() {
  if logged "$@"; then record "$1" passed; else record "$1" FAILED; fi
}

# Prints the summary and exits.
finish() {
  printf '\n== summary, with logs in %s\n' "$results"
  cat "$results/summary.txt"
  if grep -q FAILED "$results/summary.txt"; then exit 1; fi
  exit 0
}

has_gpu() {
  node -e 'process.exit(require("./dist/index.js").doctor().cuda.devices.length > 0 ? 0 : 1)'
}

# sanitize TOOL. API errors are not faults here: tests provoke some on purpose, and Serrate checks every call.
sanitize() {
  if $cpu_only; then
    record "$1" 'not run: --cpu-only'
  elif ! command -v compute-sanitizer >/dev/null; then
    record "$1" 'not run: compute-sanitizer is neither in the bundle nor on this host'
  elif logged "$1" compute-sanitizer --tool "$1" --error-exitcode 1 --target-processes all --report-api-errors no \
    node test/run.js backend sampling/loading && ! grep -Eq "$SANITIZER_REFUSAL" "$results/$1.log"; then
    record "$1" passed
  elif grep -Eq "$SANITIZER_REFUSAL" "$results/$1.log"; then
    record "$1" 'not run: compute-sanitizer refuses this GPU'
  else
    record "$1" FAILED
  fi
}

# benchmark DEVICE. nproc would take OMP_NUM_THREADS for the number of cores.
benchmark() {
  check "bench-$1" node bench/main.js --only text,arrow --threads "$(env -u OMP_NUM_THREADS nproc)" --data "$work/data" \
    ${bench_flags[@]+"${bench_flags[@]}"} --device "$1" --json "$results/bench-$1.json"
}

unpack_programs
unset SERRATE_ADDON SERRATE_REQUIRE_GPU
check doctor node bin/serrate.js doctor
if ! $cpu_only; then
  if ! has_gpu; then
    record gpu 'FAILED: none can be used, and doctor.log says why. --cpu-only rehearses without one'
    finish
  fi
  export SERRATE_REQUIRE_GPU=1
fi

check tests node test/run.js
for tool in memcheck racecheck initcheck; do sanitize "$tool"; done
benchmark cpu
if $cpu_only; then record bench-cuda 'not run: --cpu-only'; else benchmark cuda; fi
finish
