#!/bin/bash
# Usage: inspect.sh INSPECTED.exe
# Retention paths, the log, the statistics and the trace, all under the verifier.
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

TAMIS_VERIFY=1 TAMIS_STATS=1 GC_PRINT_STATS=1 GC_LOG_FILE=Z:$scratch/log TAMIS_PROFILE=profile \
    TAMIS_TRACE=Z:$scratch/trace.json "$here/wine" "$1" >"$scratch/said" 2>&1 ||
    { cat "$scratch/said" && exit 1; }

expect() {
    grep -Eq "$2" "$scratch/$1" || { cat "$scratch/$1" && echo "FAIL: no line like: $2" && exit 1; }
}

key=$(sed -n 's/^key \([0-9]*\).*/\1/p' "$scratch/said")
expect said 'the static variable in_static_data\+8 in .*\.exe'
expect said 'the thread-local variable \(emulated\) in_thread_local\+8 in .*\.exe, of thread [0-9]+'
expect said 'the thread-local variable in_native_tls\+8 in .*\.exe, of thread [0-9]+'
expect said "the value of key $key, of thread [0-9]+"
expect said 'ignoring TAMIS_PROFILE: there are no heap profiles on Windows'
expect log '^Tamis: collection 1 \(full\): pause [0-9]+ us'
expect log '^  collections  [1-9]'
expect trace.json 'process_name.*inspected-.*\.exe'
expect trace.json '"name":"full collection"'
python3 -m json.tool "$scratch/trace.json" >/dev/null
