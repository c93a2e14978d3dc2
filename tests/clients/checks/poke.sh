#!/bin/sh
# Poke's values are tagged pointers, and its closures form cycles that have finalizers.
set -eu
cat >main.pk <<'END'
type Record = struct { uint<32> key; string name; uint<8>[key % 5 + 1] payload; };
type Counter = () long;

fun counter_from = (long count) Counter:
{
  return lambda long: { count += 1; return count; };
}

var file = open ("*records*");
var counters = Counter[]();
var at = 0#B;
for (var i = 0; i < 1000; i++)
  {
    var record = Record { key = i, name = "record " + ltos (i) };
    Record @ file : at = record;
    at += record'size;
    counters += [counter_from (i)];
  }

var keys = 0L;
var letters = 0L;
var counts = 0L;
for (var round = 0; round < 10; round++)
  {
    for (record in Record[1000] @ file : 0#B)
      {
        keys += record.key;
        letters += record.name'length;
      }
    for (counter in counters)
      counts += counter;
  }
printf ("%i64d %i64d %i64d\n", keys, letters, counts);
END
HOME=$PWD GC_PRINT_STATS=1 GC_LOG_FILE=log "$PREFIX/bin/tamis-run" poke -q -L main.pk >output
grep -q "Tamis: collection 2 " log
echo "4995000 98900 5050000" | diff - output
