#!/bin/sh
# Usage: link.sh TARGET LINK
# Installs a symbolic link, which Meson can do itself only from version 0.61.
set -eu
link=${DESTDIR:-}$2
mkdir -p "$(dirname "$link")"
ln -sfn "$1" "$link"
