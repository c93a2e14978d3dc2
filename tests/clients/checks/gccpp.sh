#!/bin/sh
# The system's libgccpp, which was linked against Boehm, works on top of Tamis.
set -eu
g++ -O2 -I"$PREFIX/include/tamis" "$(dirname "$0")/gccpp.cpp" -o client -lgccpp -l:libgc.so.1
"$PREFIX/bin/tamis-run" ldd client | grep "libgc.so.1 => .*/lib/tamis/lib/"
"$PREFIX/bin/tamis-run" ./client
