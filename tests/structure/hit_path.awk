# Reads objdump's listing of one x86-64 function. Its hit path is every instruction that lies
# between its entry and a return; misses leave by a jump. Prints their count, or fails and prints
# those that are atomic, call, or use the stack.

/^ *[0-9a-f]+:\t/ {
  number_at[substr($1, 1, length($1) - 1)] = ++count
  sub(/^[^\t]*\t/, "")
  sub(/ *#.*/, "")
  sub(/^(repz|bnd|notrack) +/, "")
  text[count] = $0
  if ($1 ~ /^j/) target[count] = $2
  falls_through[count] = $1 !~ /^(jmp|ret|ud2)/
  returns[count] = $1 ~ /^ret/
}

function link(from, to) {
  if (!to) return
  if (reached[from] && !reached[to]) changed = reached[to] = 1
  if (returns[to] && !returns[from]) changed = returns[from] = 1
}

END {
  reached[1] = 1
  do {
    changed = 0
    for (i = 1; i <= count; ++i) {
      if (falls_through[i]) link(i, i + 1)
      if (i in target) link(i, number_at[target[i]])
    }
  } while (changed)

  if (!returns[1]) faults = "no path returns\n"
  for (i = 1; i <= count; ++i) {
    if (!reached[i] || !returns[i] || text[i] ~ /nop|^endbr|^xchg +%ax,%ax/) continue
    ++length_of_path
    if (text[i] ~ /^(lock|xchg.*\(|[lms]fence|call|syscall|push|pop[qf ]|enter|leave)|%rsp/) {
      faults = faults text[i] "\n"
    }
  }
  printf "%s", faults ? faults : length_of_path "\n"
  exit faults != ""
}
