# shellcheck shell=sh
# build_host SOURCE: builds ./host against the collector that the runner names, or the system's.
build_host() {
    gcc -O2 -pthread -I"${BENCH_INCLUDE:-.}" "$1" -o host "${BENCH_LIBRARY:--lgc}" -ldl
}
