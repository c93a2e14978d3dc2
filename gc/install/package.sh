#!/bin/sh
# Usage: package.sh DIR
# Builds the Debian packages into DIR, from a copy of the working tree.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
rm -rf "$1"
mkdir -p "$1/source"
tar -C "$root" --anchored --exclude='./build*' --exclude=./.git -cf - . | tar -C "$1/source" -xf -
cd "$1/source"

cp -r gc/install/debian .
cp LICENSE debian/copyright
cp CHANGELOG.md docs
version=$(sed -n "s/^  version: '\(.*\)',$/\1/p" meson.build)
cat >debian/changelog <<END
tamis ($version) unstable; urgency=medium

  * See docs/CHANGELOG.md in the package libtamis-dev.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R -r CHANGELOG.md)
END

dpkg-buildpackage --build=binary --no-sign --no-check-builddeps >../build.log 2>&1 ||
    { cat ../build.log >&2 && exit 1; }
cd ..
rm -rf source
