#!/bin/sh
# tamis-run, from an installation that is not where it was configured to be.
set -eu
here=$(dirname "$0")
# shellcheck source=tests/support/checks.sh
. "$here/../support/checks.sh"

# Runs tamis-run through a link, and sets status, out and err.
ln -s "$TAMIS_BINDIR/tamis-run" tamis-run
launch() {
    status=0
    ./tamis-run "$@" >out 2>err || status=$?
    out=$(cat out) err=$(cat err)
}

# Programs as a distribution builds them, against a stand-in for Boehm that cannot collect.
mkdir boehm
echo 'void GC_init(){} void GC_malloc(){} void GC_get_heap_size(){} long GC_gc_no;' |
    gcc -shared -fPIC -x c - -Wl,-soname,libgc.so.1 -o boehm/libgc.so.1
client() {
    gcc -I"$TAMIS_INCLUDEDIR/tamis" "$here/client.c" boehm/libgc.so.1 "$@"
}
client -o direct
client -o pinned -Wl,--disable-new-dtags,-rpath,"$PWD/boehm"
client -o libclient.so -shared -fPIC
# shellcheck disable=SC2016
gcc -o indirect -L. -lclient -Wl,-rpath,'$ORIGIN' -Wl,-rpath-link,boehm
echo 'int main(){}' | gcc -x c - -static -o static
printf '#!/bin/sh\n./direct\n' >script
# shellcheck disable=SC2016
printf '#!/bin/sh\nprintf "[%%s]" "$@"\n' >arguments
chmod +x script arguments

for program in ./direct ./indirect ./script; do
    launch $program
    same $program "$status $out $err" "0 ok "
done
PATH=$PWD:$PATH launch direct
same "a program on the path" "$status $out $err" "0 ok "

launch true
contains "a program without libgc" "$status $err" "0 tamis-run: true does not link libgc.so.1"
launch ./static
contains "a static program" "$status $err" "0 tamis-run: ./static is linked statically"
launch ./pinned
contains "a program with a run path" "$err" "selects $PWD/boehm/libgc.so.1"
LD_PRELOAD=$TAMIS_LIBDIR/libtamis.so.0 launch ./pinned
same "the same, preloaded" "$status $out $err" "0 ok "

launch ./arguments --help "two words" ""
same arguments "$out" "[--help][two words][]"
launch sh -c 'exit 7'
same "exit status" $status 7
launch sh -c 'kill -TERM $$'
same "death by a signal" $status 143
# shellcheck disable=SC2016
./tamis-run sh -c 'echo $$' >pid 2>/dev/null &
wait $!
same "the process that signals go to" "$(cat pid)" $!

LD_LIBRARY_PATH=/other launch printenv LD_LIBRARY_PATH
same "library path" "$out" "$TAMIS_LIBDIR/tamis/lib:/other"
LD_LIBRARY_PATH='' launch printenv LD_LIBRARY_PATH
same "an empty library path" "$out" "$TAMIS_LIBDIR/tamis/lib"

echo earlier >trace.json
launch --profile "heap profile" --trace="$PWD/trace.json" --stats \
    printenv TAMIS_PROFILE TAMIS_TRACE TAMIS_STATS
same settings "$(echo "$out" | tr '\n' '|')" "$PWD/heap profile|$PWD/trace.json|1|"
same "an existing file" "$(cat trace.json)" earlier
[ ! -e "heap profile" ] || fail "checking a file left it behind"

refused() {
    expected=$1
    shift
    launch "$@"
    contains "tamis-run $*" "$status $out$err" "$expected"
}
refused "125 tamis-run: cannot write the profile to 'no/file': No such" --profile no/file ./direct
refused "125 tamis-run: cannot write the trace to 'boehm': Is a directory" --trace boehm ./direct
refused "125 tamis-run: the profile and the trace need" --profile file --trace file ./direct
refused "125 tamis-run: no program to run"
refused "unrecognized option '--bogus'" --bogus ./direct
refused "126 tamis-run: cannot run ./trace.json" ./trace.json
refused "127 tamis-run: cannot run no-such-program" no-such-program

launch --help
contains help "$status $out" "0 Usage: tamis-run"
