#!/bin/bash
# The installation has its files where Windows programs look for them, and a program builds from
# pkg-config's flags alone, against the DLL and statically.
set -euo pipefail
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

meson install -C "$TAMIS_BUILD_ROOT" --no-rebuild --quiet --destdir "$scratch"
prefix=$scratch$TAMIS_PREFIX
ls "$prefix"/{bin/libtamis-0.dll,lib/{libtamis.dll.a,libtamis.a,tamis/bin/libgc-1.dll}} >/dev/null

export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/lib/tamis/lib/pkgconfig
build() {
    local flags
    read -ra flags <<<"$(pkg-config --define-variable=prefix="$prefix" --cflags --libs "${@:2}")"
    x86_64-w64-mingw32-gcc-posix -O2 "$here/../packaging/client.c" "${flags[@]}" "$1" \
        -o "$prefix/bin/client.exe"
    "$here/wine" "$prefix/bin/client.exe"
}
build -pthread tamis
build -pthread bdw-gc
build -static --static tamis
if x86_64-w64-mingw32-objdump -p "$prefix/bin/client.exe" | grep 'DLL Name: lib'; then
    echo "FAIL: the static program needs that DLL" && exit 1
fi
