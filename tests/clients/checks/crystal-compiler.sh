#!/bin/sh
# The Crystal compiler, itself on Tamis, compiles a program.
set -eu
cat >main.cr <<'END'
require "json"

record Point, x : Int32, y : Int32 do
  include JSON::Serializable
end

points = Array(Point).from_json((1..100_000).map { |i| Point.new(i, i % 7) }.to_json)
puts points.group_by(&.y).map { |_, group| group.sum(&.x.to_i64) }.sum
END
HOME=$PWD CRYSTAL_CACHE_DIR=$PWD/cache GC_PRINT_STATS=1 GC_LOG_FILE=log \
    "$PREFIX/bin/tamis-run" crystal build --no-debug main.cr
grep -q "Tamis: collection 2 " log
"$PREFIX/bin/tamis-run" ./main >output
echo 5000050000 | diff - output
