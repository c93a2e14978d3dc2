#!/bin/sh
# A C program that embeds Guile builds against Tamis's headers, and runs.
set -eu
lib=$PREFIX/lib/tamis/lib
# shellcheck disable=SC2046 # The flags are several words.
gcc -O2 -Wall -Werror -MD -I"$PREFIX/include/tamis" "$(dirname "$0")/embedded-guile.c" -o client \
    -L"$lib" -Wl,-rpath,"$lib" $(pkg-config --cflags --libs guile-3.0)
grep -qF "$PREFIX/include/tamis/gc/gc.h" client.d
"$PREFIX/bin/tamis-run" ./client >output
echo "6749999250000 1000000 finalized collected" | diff - output
