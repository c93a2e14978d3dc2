#!/bin/sh
# A 64 MiB live heap in a mock of a 4 GiB control group, which active page cache has nearly filled.
set -e
hosts=$(cd "$(dirname "$0")/hosts" && pwd)
mkdir -p "$2/group"
cd "$2"
case $1 in
prepare)
    echo $((4096 << 20)) >group/memory.max
    echo $((4094 << 20)) >group/memory.current
    printf 'anon %s\nfile %s\ninactive_file %s\nactive_file %s\n' \
        $((128 << 20)) $((3966 << 20)) $((2 << 20)) $((3964 << 20)) >group/memory.stat
    # shellcheck source=tests/bench/cliffs/hosts/build.sh
    . "$hosts/build.sh"
    build_host "$hosts/group_cache.c"
    ;;
run) TAMIS_CGROUP=$PWD/group exec ./host ;;
esac
