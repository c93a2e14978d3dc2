#!/bin/sh
# Uses Tamis in each documented way, from outside the checkout and starting from a release archive.
# It builds the library three times, so CI runs it and `./run test` does not.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/checks.sh
. "$here/../support/checks.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

quietly() {
    "$@" >"$work/log" 2>&1 || { cat "$work/log" && fail "$*"; }
}

# A client has to work, and to be on Tamis although Boehm may be installed too.
check_shared() {
    contains "$1's libraries" "$(ldd "$1")" libtamis.so.0
    same "$1" "$("$1")" ok
}
check_static() {
    contains "$1's symbols" "$(nm "$1")" " tam_"
    same "$1" "$("$1")" ok
}

# A repository of the working tree, so that uncommitted changes are tested too.
mkdir upstream
tar -C "$here/../.." --anchored --exclude='./build*' --exclude=./.git -cf - . | tar -C upstream -xf -
quietly git -C upstream init -b main
git -C upstream add -A
git -C upstream -c user.name=test -c user.email=test@example.invalid commit -qm Snapshot

echo "The demo, from a release archive"
quietly meson setup upstream/build upstream -Dtests=disabled
quietly meson dist -C upstream/build --no-tests
mkdir release
tar -C release --strip-components=1 -xf upstream/build/meson-dist/tamis-*.tar.xz
quietly release/run demo

echo "pkg-config"
quietly release/run install prefix
export PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig"
cp -r "$here/consumer" "$here/client.c" .
cp client.c consumer
# shellcheck disable=SC2046 # pkg-config prints lists of words.
{
    gcc client.c -o shared $(pkg-config --cflags --libs tamis) -Wl,-rpath,"$work/prefix/lib"
    gcc client.c -o static -static $(pkg-config --static --cflags --libs tamis)
    gcc client.c -o as-boehm \
        $(PKG_CONFIG_PATH=$work/prefix/lib/tamis/lib/pkgconfig pkg-config --cflags --libs bdw-gc)
}
check_shared ./shared
check_static ./static
check_shared ./as-boehm

echo "CMake"
unset PKG_CONFIG_PATH
quietly cmake -S consumer -B with-cmake -DCMAKE_PREFIX_PATH="$work/prefix"
quietly cmake --build with-cmake
check_shared with-cmake/client
check_shared with-cmake/with-tamis
check_static with-cmake/with-static
check_shared with-cmake/with-malloc
contains "with-malloc's libraries" "$(ldd with-cmake/with-malloc)" libtamis-malloc.so.0

echo "A Meson subproject"
mkdir consumer/subprojects
cat >consumer/subprojects/tamis.wrap <<END
[wrap-git]
url = file://$work/upstream
revision = main

[provide]
dependency_names = tamis
END
quietly meson setup with-meson consumer --force-fallback-for=tamis
quietly meson compile -C with-meson
check_shared with-meson/client
check_static with-meson/static-client
