#!/bin/bash
# Each way of getting libtamis-malloc works, whichever way the program has the collector.
set -eu
here=$(dirname "$0")
# shellcheck source=tests/support/checks.sh
. "$here/../support/checks.sh"
run=$TAMIS_BINDIR/tamis-run
boehm=$TAMIS_LIBDIR/tamis

# build NAME FLAG...
build() {
    g++ holder.o -o "$@" -Wl,-rpath,"$TAMIS_LIBDIR" 2>build.log || fail "$1: $(cat build.log)"
}

flags() {
    PKG_CONFIG_PATH=$TAMIS_LIBDIR/pkgconfig pkg-config --define-variable=libdir="$TAMIS_LIBDIR" "$@"
}

g++ -O2 -c -I"$boehm/include" "$here/holder.cpp" -o holder.o
read -ra shared <<<"$(flags --libs tamis-malloc)"
read -ra static <<<"$(flags --libs --static tamis-malloc)"
build shared "${shared[@]}"
same "pkg-config" "$(./shared)" ok
build static -static "${static[@]}"
same "pkg-config --static" "$(./static)" ok
build archives -Wl,-Bstatic "${shared[@]}" -Wl,-Bdynamic -pthread -ldl
same "archives in a dynamic program" "$(./archives)" ok

build plain -L"$boehm/lib" -lgc
contains "without it" "$(./plain 2>&1)" "live objects were collected"
same "--malloc" "$("$run" --malloc ./plain 2>&1)" ok
same "--malloc=collect" "$("$run" --malloc=collect ./plain 2>&1)" ok
same "a child" "$("$run" --malloc env -u LD_LIBRARY_PATH -C / "$PWD/plain" 2>&1)" ok
same "linked and preloaded" "$("$run" --malloc ./shared 2>&1)" ok
build own-collector -rdynamic "$TAMIS_LIBDIR/libtamis.a" -pthread -ldl
same "a collector of its own" "$("$run" --malloc ./own-collector 2>&1)" ok

gcc -O2 -D_GNU_SOURCE "$here/queries.c" -o queries
same "glibc's queries" "$("$run" --malloc ./queries 2>&1)" ok

contains "a static program" "$("$run" --malloc ./static 2>&1)" "cannot use malloc from Tamis"
contains "a bad mode" "$("$run" --malloc=all true 2>&1)" "manual or collect, not 'all'"
contains "a bad setting" "$(TAMIS_MALLOC=all ./shared 2>&1)" "TAMIS_MALLOC=all is ignored"
contains "another preload" "$(LD_PRELOAD=libm.so.6 "$run" --malloc printenv LD_PRELOAD)" ":libm.so.6"

# LD_PRELOAD cannot hold a space.
cp -a install "an install"
same "a path with a space" "$("$PWD/an install${run#"$PWD/install"}" --malloc ./plain 2>&1)" ok
