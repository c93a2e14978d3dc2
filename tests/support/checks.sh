# Checks for tests written in shell.
# shellcheck shell=sh

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

# same WHAT GOT EXPECTED
same() {
    [ "$2" = "$3" ] || fail "$1: got '$2', expected '$3'"
}

# contains WHAT TEXT PART
contains() {
    case $2 in *"$3"*) ;; *) fail "$1: '$2' lacks '$3'" ;; esac
}
