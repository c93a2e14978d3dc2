#!/bin/bash
# The public headers compile without a warning, with each compiler, standard and set of macros.
set -euo pipefail
here=$(dirname "$0")
include=$here/../../gc/include

check() {
    "$@" -I"$include" -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Wundef -Werror ||
        { echo "FAIL: $*" && exit 1; }
}

settings="-DGC_ALLOCD_BYTES_PER_FINALIZER=1 -DGC_DONT_EXPAND -DGC_DONT_GC -DGC_FULL_FREQ=1
    -DGC_FORCE_UNMAP_ON_GCOLLECT -DGC_FREE_SPACE_DIVISOR=1 -DGC_IGNORE_WARN -DGC_MARKERS=1
    -DGC_INITIAL_HEAP_SIZE=1 -DGC_MAXIMUM_HEAP_SIZE=1 -DGC_MAX_RETRIES=1 -DGC_SIG_SUSPEND=1
    -DGC_SIG_THR_RESTART=1 -DGC_TIME_LIMIT=1"
macro_sets=(
    ""
    "-DGC_THREADS -DGC_DEBUG -DGC_REQUIRE_WCSDUP -DGC_NAMESPACE"
    "-DGC_THREADS -DGC_NO_THREAD_REDIRECTS -D_GNU_SOURCE -fno-exceptions $settings"
    "-DGC_LINUX_THREADS -DGC_DEBUG_REPLACEMENT -DGC_NAME_CONFLICT -DI_HIDE_POINTERS"
)

# shellcheck disable=SC2086 # Each set is a list of words.
for macros in "${macro_sets[@]}"; do
    for standard in c99 c11 c2x; do
        check gcc -std=$standard $macros "$here/every_macro.c"
        check clang -std=$standard $macros "$here/every_macro.c"
    done
    for standard in c++11 c++17 c++20; do
        check g++ -std=$standard $macros "$here/every_template.cpp"
        check clang++ -std=$standard $macros "$here/every_template.cpp"
    done
done

check gcc "$here/layout.c"

# Each header stands alone, and may be included twice.
for header in "$include"/*.h "$include"/gc/*.h; do
    case $header in
    *gc_cpp.h | *gc_allocator.h | *gc_new.h) compiler=(g++ -std=c++14 -x c++) ;;
    *) compiler=(gcc -std=c99 -x c) ;;
    esac
    printf '#include "%s"\nextern int filler;\n' "$header" "$header" | check "${compiler[@]}" -
done

for header in "$include"/gc/tamis_*.h; do
    grep -q "\"gc/${header##*/}\"" "$include/tamis.h" ||
        { echo "FAIL: tamis.h does not include ${header##*/}" && exit 1; }
done
