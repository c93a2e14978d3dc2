#!/bin/sh
# The installation has the documented files, and its Boehm-shaped prefix is enough to build with.
set -eu
here=$(dirname "$0")
# shellcheck source=tests/support/checks.sh
. "$here/../support/checks.sh"

listing() {
    (cd "$1" && find . -maxdepth "$2" ! -type d | cut -c 3- | LC_ALL=C sort | xargs)
}

boehm=$TAMIS_LIBDIR/tamis
same bindir "$(listing "$TAMIS_BINDIR" 1)" "tamis-run"
same includedir "$(listing "$TAMIS_INCLUDEDIR" 2)" "tamis/gc.h tamis/gc_cpp.h tamis/tamis.h"
same libdir "$(listing "$TAMIS_LIBDIR" 2)" "libtamis-malloc.a libtamis-malloc.so libtamis-malloc.so.0 \
libtamis.a libtamis.so libtamis.so.0 pkgconfig/tamis-malloc.pc pkgconfig/tamis.pc"
same "Boehm's headers" "$(listing "$boehm/include" 1)" "gc gc.h gc_cpp.h tamis.h"
same "Boehm's libraries" "$(listing "$boehm/lib" 2)" "libgc.a libgc.so libgc.so.1 \
libgccpp.a libgccpp.so libgccpp.so.1 libgctba.a libgctba.so libgctba.so.1 \
libtamis-malloc.a libtamis-malloc.so libtamis-malloc.so.0 libtamis.so.0 pkgconfig/bdw-gc.pc"
same "broken links" "$(find -L "$boehm" -type l)" ""

version=$(PKG_CONFIG_PATH=$TAMIS_LIBDIR/pkgconfig pkg-config --modversion tamis)
same "tamis.h's version" "$("$TAMIS_BINDIR/tamis-run" --version)" "tamis-run $version"

gcc -include tamis.h -I"$boehm/include" "$here/client.c" -o client \
    -L"$boehm/lib" -Wl,-rpath,"$boehm/lib" -lgc
contains "the client's libraries" "$(ldd client)" "$boehm/lib/libtamis.so.0"
same "the client" "$(./client)" ok
