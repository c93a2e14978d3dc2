#!/bin/sh
# A libcord that was linked against Boehm works on top of Tamis.
set -eu
for cord in "$(gcc -print-file-name=libcord.so.1)" "$CONDA_BOEHM/lib/libcord.so.1" ""; do
    [ ! -f "$cord" ] || break
done
[ -n "$cord" ] || { echo "the system has no libcord, and there is no micromamba" && exit 77; }

# A copy, since conda's library looks for libgc.so.1 beside itself.
cp "$cord" .
gcc -O2 -I"$PREFIX/include/tamis" "$(dirname "$0")/cord.c" -o client \
    libcord.so.1 -l:libgc.so.1 -Wl,-rpath,"$PWD"
"$PREFIX/bin/tamis-run" ldd client | grep "libgc.so.1 => .*/lib/tamis/lib/"
"$PREFIX/bin/tamis-run" ./client
