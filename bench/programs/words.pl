# Builds an inverted index of generated sentences, then queries and drops it, several times.
use strict;
use warnings;

my $sentences = shift;
srand(1);
my @words = map { join '', map { chr(97 + rand 26) } 0 .. 2 + rand 8 } 1 .. 20000;
for my $round (1 .. 3) {
    my %index;
    for my $number (1 .. $sentences) {
        my $sentence = join ' ', map { $words[rand(@words) * rand()] } 0 .. 4 + rand 12;
        push @{ $index{$_} }, { line => $number, text => $sentence } for split / /, $sentence;
    }
    my @common = sort { @{ $index{$b} } <=> @{ $index{$a} } or $a cmp $b } keys %index;
    print "$_ ", scalar @{ $index{$_} }, "\n" for @common[0 .. 4];
}
