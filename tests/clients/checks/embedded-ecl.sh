#!/bin/sh
# A C program that embeds ECL builds against Tamis's headers, and runs.
set -eu
lib=$PREFIX/lib/tamis/lib
# shellcheck disable=SC2046 # The flags are several words.
gcc -O2 -Wall -Werror -MD -I"$PREFIX/include/tamis" "$(dirname "$0")/embedded-ecl.c" -o client \
    -L"$lib" -Wl,-rpath,"$lib" $(ecl-config --cflags --libs)
grep -qF "$PREFIX/include/tamis/gc/gc.h" client.d
"$PREFIX/bin/tamis-run" ./client >output
echo "6749999250000 intact finalized collected" | diff - output
