# Splits lines into words and counts their pairs, in a small heap.
use strict;
use warnings;

my @words = map { join '', map { chr(97 + ($_ * $_ + length) % 26) } $_ .. $_ + $_ % 11 } 1 .. 500;
my $sum = 0;
for my $page (1 .. 600) {
    my (%pairs, $text);
    $text .= $words[($page * 31 + $_ * $_) % @words] . ($_ % 12 ? ' ' : "\n") for 1 .. 1500;
    for my $line (split /\n/, $text) {
        my @parts = map { ucfirst } split / /, $line;
        $pairs{"$parts[$_ - 1] $parts[$_]"}++ for 1 .. $#parts;
    }
    $sum += keys %pairs;
}
print "$sum\n";
