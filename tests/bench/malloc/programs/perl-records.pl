# Builds records, indexes and sorts them, and drops them again.
use strict;
use warnings;

my $sum = 0;
for my $round (1 .. 4) {
    my (@people, %by_city);
    for my $i (1 .. 80_000) {
        my $person = {name => "name$i", city => 'city' . $i * 7919 % 1009, tags => [1 .. $i % 9]};
        push @people, $person;
        push @{$by_city{$person->{city}}}, $person;
    }
    for my $city (sort keys %by_city) {
        $sum += length join ',', sort map { "$_->{name}:@{$_->{tags}}" } @{$by_city{$city}};
    }
}
print "$sum\n";
