#!/bin/sh
# 100 plugins with a thread-local word each, and 200 idle threads that have called them all once.
set -e
hosts=$(cd "$(dirname "$0")/hosts" && pwd)
mkdir -p "$2/plugins"
cd "$2"
case $1 in
prepare)
    gcc -O2 -shared -fPIC "$hosts/plugin.c" -o plugin.so
    for i in $(seq 100); do cp plugin.so "plugins/$i.so"; done
    # shellcheck source=tests/bench/cliffs/hosts/build.sh
    . "$hosts/build.sh"
    build_host "$hosts/tls_plugins.c"
    ;;
run) exec ./host plugins/*.so ;;
esac
