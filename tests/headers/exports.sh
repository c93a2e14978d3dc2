#!/bin/bash
# Usage: exports.sh SHARED_LIBRARY STATIC_LIBRARY
# The libraries define all of Boehm's names and all that the headers declare, and nothing stray.
set -euo pipefail
here=$(dirname "$0")
include=$here/../../gc/include
# shellcheck source=tests/support/checks.sh
. "$here/../support/checks.sh"
export LC_ALL=C

# With their versions, so that a versioned GC_ name counts as missing.
exported=$(nm -D --defined-only "$1" | awk '$2 != "A" && !/@TAMIS_PRIVATE/ { print $3 }' | sort)
archived=$(nm -g --defined-only "$2" | awk 'NF == 3 { print $3 }' | sort -u)
boehm=$(sort "$here/boehm_exports.txt")

declared=$(
    for header in "$include"/gc/*.h; do
        case $header in *gc_cpp.h | *gc_allocator.h | *gc_new.h) continue ;; esac
        echo "#include \"$header\""
    done | clang -DGC_THREADS -DGC_REQUIRE_WCSDUP -x c -fsyntax-only -Xclang -ast-dump - |
        sed -nE "/' static/d; s/^.-(Function|Var)Decl .* ((GC|tamis)_\w+) '.*/\2/p" | sort -u
)

only_in_first() {
    comm -23 <(echo "$1") <(echo "$2")
}

same "Boehm's names that no header declares" "$(only_in_first "$boehm" "$declared")" ""
same "declared but not exported" "$(only_in_first "$declared" "$exported")" ""
same "declared but not in the archive" "$(only_in_first "$declared" "$archived")" ""
same "exported but not declared" "$(only_in_first "$exported" "$declared" | xargs)" \
    "$(echo __emutls_{get_address,register_common}{@@TAMIS_0,@GCC_4.3.0}) tamis_my_allocator" # The last is 0.1.0's.
same "names in the archive that could clash" \
    "$(grep -Ev '^(GC_|tamis_|tam_|__emutls_|DW\.ref\.)' <<<"$archived" || true)" ""
