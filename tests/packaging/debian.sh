#!/bin/bash
# Usage: debian.sh DIR
# Checks the packages in DIR, installs them beside Boehm's, uses them, and removes them again.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/checks.sh
. "$here/../support/checks.sh"
# shellcheck source=.ci/packages.sh
. "$here/../../.ci/packages.sh"
packages=(libtamis0 libtamis-dev tamis-tools)
cd "$1"

lintian --allow-root --fail-on error ./*.changes

work=$(mktemp -d)
trap 'rm -rf "$work"; as_root dpkg --purge "${packages[@]}" >/dev/null' EXIT
for package in "${packages[@]}"; do
    as_root dpkg --install "$package"_*.deb >/dev/null
done
# Container images leave man pages out as they install, so these are read from the package.
dpkg-deb --extract tamis-tools_*.deb "$work/tools"
cd "$work"
contains "tamis-run's man page" "$(zcat tools/usr/share/man/man1/tamis-run.1.gz)" TAMIS_STATS
contains "the settings' man page" "$(zcat tools/usr/share/man/man7/tamis.7.gz)" GC_MARKERS

# shellcheck disable=SC2046 # pkg-config prints lists of words.
{
    gcc "$here/client.c" -o on-tamis $(pkg-config --cflags --libs tamis)
    gcc -w "$here/client.c" -o on-boehm $(pkg-config --cflags --libs bdw-gc)
}
contains "the libraries of a new program" "$(ldd on-tamis)" libtamis.so.0
same "a new program" "$(./on-tamis)" ok
same "a program built for Boehm" "$(TAMIS_STATS=1 ./on-boehm 2>&1)" ok
contains "the same under tamis-run" "$(tamis-run --stats ./on-boehm 2>&1)" "Tamis: summary"
same "a program on Tamis's malloc" "$(tamis-run --malloc sort <<<ok)" ok

cp -r "$here/consumer" . && cp "$here/client.c" consumer
{ cmake -S consumer -B with-cmake && cmake --build with-cmake; } >log 2>&1 || { cat log && fail CMake; }
same "a program built by CMake" "$(with-cmake/with-tamis)" ok
echo "The packages work."
