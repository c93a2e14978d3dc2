#!/bin/sh
# Programs that know nothing of a collector print the same with libtamis-malloc, collecting or not.
set -eu
programs=$(dirname "$0")/../../bench/malloc/programs

compare() {
    "$@" >expected
    for option in --malloc --malloc=collect; do
        "$PREFIX/bin/tamis-run" $option "$@" >output
        cmp expected output || { echo "with $option: $*" && exit 1; }
    done
}

compare /usr/bin/python3 "$programs/python-json.py"
compare env PYTHONMALLOC=malloc /usr/bin/python3 "$programs/python-objects.py"
compare perl "$programs/perl-records.pl"
compare perl "$programs/perl-threads.pl"
compare lua5.4 "$programs/lua-trees.lua"
compare jq -cnf "$programs/jq-groups.jq"
compare sqlite3 -batch :memory: -init "$programs/sqlite-tables.sql"
compare g++ -O2 -S -o - "$programs/compiler.cpp"

cat >history.sh <<'END'
set -eu
rm -rf repository && git init -q repository && cd repository
export GIT_AUTHOR_DATE="2020-01-01T00:00Z" GIT_COMMITTER_DATE="2020-01-01T00:00Z"
for step in 3 5 7 11; do
    seq 1 300000 | sed "0~${step}00s/$/ changed/" >numbers
    git add numbers
    git -c user.name=test -c user.email=test@example.org commit -qm "Step $step"
done
git -c pack.threads=2 gc -q --aggressive
git log -p --stat
git blame numbers | cksum
END
compare env GIT_CONFIG_GLOBAL=/dev/null sh history.sh
