#!/usr/bin/env bash
# The benchmarks run to the end, and the driver's sums are right. No time is judged.
nanozone=$(realpath "$1")
bench=$(realpath "$2")
workloads=$(realpath "$3")
# shellcheck source=tests/support/expect.sh
source "$(dirname "$(realpath "$0")")/../support/expect.sh"
needs jq xmllint

exits 0 "$nanozone" run -- "$workloads" '--benchmark_filter=^(speed|zones|start)/|/(1B|4K|2M|4)/'

# Two cases of one kind and one of another: the kinds weigh the same.
exits 0 "$bench" --quick --only glibc,nanozone --filter pairs/64,pairs/8-256,trees/binary --json out.json --svg out.svg
mean=$(awk '/^mean of the kinds/ { print $6 }' <<<"$output")
# shellcheck disable=SC2016 # the variable is jq's
exits 0 jq -e --argjson printed "$mean" '[.jobs[].results[1].wall_seconds.ratio.median] |
  1 / ((.[0] * .[1] | sqrt) * .[2] | sqrt) - $printed | fabs < 0.006' out.json
exits 0 xmllint --noout out.svg

for choice in 'sizes malloc/8B,malloc/64B' 'footprint small-program' 'profiler jq'; do
  exits 0 "$bench" "${choice% *}" --quick --runs 1 --only glibc,nanozone --filter "${choice#* }" --svg out.svg
  prints '^mean .*[0-9]'
  exits 0 xmllint --noout out.svg
done

exits 1 "$bench" --quick --filter pairs/64 --with "fake=$FIXTURES/no-malloc.so" --only glibc,fake
prints '^fake, pairs/64: did not serve malloc'
exits 125 "$bench" --filter no-such-workload
exits 125 "$bench" no-such-suite
