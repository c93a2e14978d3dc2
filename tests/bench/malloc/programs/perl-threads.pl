# Four interpreters in one process, each with a table of its own.
use strict;
use warnings;
use threads;

sub work {
    my $sum = 0;
    for my $round (1 .. 6) {
        my %table = map { ("key$_" => [$_, 'x' x ($_ % 100)]) } 1 .. 40_000;
        $sum += length $_->[1] for values %table;
    }
    return $sum;
}
print $_->join, "\n" for map { threads->create(\&work) } 1 .. 4;
