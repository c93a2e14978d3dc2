#!/usr/bin/env bash
# Checks each Promela model over all its states, and that it fails without any one of its safeguards.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$here"/*.pml "$work"
cd "$work"

fail() {
    cat log && echo "$1" && exit 1
}

for model in cards edits; do
    spin -a $model.pml >log || fail "$model: spin refuses the model"
    gcc -w -DSAFETY -DNOREDUCE pan.c -o pan
    ./pan -w20 >log
    if ! grep -q 'errors: 0$' log || grep -qE 'too small|not completed' log; then
        fail "$model: the protocol has a fault, or the search was cut short"
    fi
    echo "$model: no fault in $(awk '/states, stored/ { print $1 }' log) states"
    while read -r safeguard; do
        WITHOUT=$safeguard ./pan -w20 >log
        grep -q 'assertion violated' log || fail "$model: no fault without $safeguard"
        echo "$model: a fault without $safeguard"
    done < <(sed -n 's/.*KEEPS("\(.*\)").*/\1/p' $model.pml)
done
