#!/bin/sh
# Nix runs the filter of builtins.path on a coroutine's stack without telling the collector. Boehm
# then either faults or stops collecting, and could not stay within this heap.
set -eu
mkdir source && (cd source && seq 40 | xargs touch)
cat >main.nix <<'END'
let
  sum = builtins.foldl' builtins.add 0;
  sets = n: builtins.genList (i: { value = i; }) n;
  total = list: sum (map (set: set.value) list);
  held = sets 10000;
  filter = path: type: total (sets 100000) == 4999950000 && total held == 49995000;
  copy = builtins.path { path = ./source; inherit filter; };
in
builtins.seq (total held) (builtins.seq copy (total held))
END
HOME=$PWD NIX_CONF_DIR=$PWD NIX_STATE_DIR=$PWD/state GC_INITIAL_HEAP_SIZE=8m GC_MAXIMUM_HEAP_SIZE=128m \
    "$PREFIX/bin/tamis-run" nix-instantiate --store "$PWD/root" --read-write-mode --eval main.nix >output
echo 49995000 | diff - output
ls root/nix/store/*-source >copied
chmod -R u+w root
seq 40 | sort | diff - copied
