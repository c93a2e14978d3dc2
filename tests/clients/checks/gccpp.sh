#!/bin/sh
# A program that was linked against the system's libgccpp works on ours.
set -eu
g++ -O2 -I"$PREFIX/include/tamis" "$(dirname "$0")/gccpp.cpp" -o client -lgccpp -l:libgc.so.1
"$PREFIX/bin/tamis-run" ldd client | grep "libgccpp.so.1 => .*/lib/tamis/lib/"
"$PREFIX/bin/tamis-run" ./client
