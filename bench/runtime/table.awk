# Reads the samples (runtime, allocator, name, figure) twice: as taken, for the order of the rows,
# then sorted by figure, for the medians.
BEGIN {
  split("alloc + init + release|retain + release|autorelease|weak store|weak load|atomic get|" \
        "atomic set|isKindOfClass: at depth five|monomorphic send|polymorphic send", names, "|")
  for (i in names) is_core[names[i]] = 1
}

NR == FNR {
  if (!seen[$3]++) rows[++row_count] = $3
  next
}

++rank[$1, $2, $3] == int((runs + 1) / 2) && !(($1, $3) in best) { best[$1, $3] = $4 }

function cells(runtime, name) {
  if (!((runtime, name) in best)) return " | |"
  return sprintf(" %s | %.2fx |", figure(best[runtime, name]), ratio(runtime, name))
}
function figure(value) { return sprintf(value < 100 ? "%.2f" : "%.0f", value) }
function ratio(runtime, name) { return best[runtime, name] / best["nanozone", name] }

END {
  print "| | nanozone | libobjc2 | ratio | GCC's libobjc | ratio |"
  print "|---|--:|--:|--:|--:|--:|"
  for (i = 1; i <= row_count; ++i) {
    name = rows[i]
    print "| " name (name in is_core ? " *" : "") " | " figure(best["nanozone", name]) " |" \
          cells("libobjc2", name) cells("gcc", name)
    if (!(("libobjc2", name) in best)) continue
    all_sum += log(ratio("libobjc2", name))
    if (name in is_core) { core_sum += log(ratio("libobjc2", name)); ++core_count }
  }
  if (core_count) {
    printf "| geometric mean of the rows with * | | | %.2fx | | |\n", exp(core_sum / core_count)
    printf "| geometric mean of all rows | | | %.2fx | | |\n", exp(all_sum / row_count)
  }
}
