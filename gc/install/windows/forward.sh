#!/bin/sh
# Usage: forward.sh EXPORTS.def OUTPUT.dll COMPILER...
# Makes a DLL with no code, which forwards Boehm's interface to Tamis's DLL. So a process has one
# collector, whichever of the two names its modules import.
set -eu
exports=$1 output=$2
shift 2
{
    echo EXPORTS
    sed -n 's/^ *\(GC_[A-Za-z0-9_]*\) .*/\1 = "libtamis-0.\1"/p' "$exports"
} >"$output.def"
"$@" -shared -nostdlib -Wl,--entry=0 "$output.def" -o "$output"
