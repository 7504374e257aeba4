#!/usr/bin/env bash
# The reader of listings counts only the hit path, and notices each thing that must not be on it.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"

# shellcheck disable=SC2317
read_function_with() {
  printf '  %s:\t%s\n' 1 'test %rdi,%rdi' 2 'je 6 <f+0x5>' 3 'js 8 <f+0x7>' 4 'mov %rdi,%rax' \
    5 "${2-ret}" 6 'lock incl (%rdi)' 7 'jmp 100 <miss>' 8 "$1" 9 'jmp 4 <f+0x3>' |
    awk -f "$here/hit_path.awk"
}

exits 0 read_function_with 'neg %rdi'
prints_only 7
# shellcheck disable=SC2016
for instruction in 'lock cmpxchg %rdx,(%rdi)' 'xchg %rax,(%rdi)' mfence 'call 100 <miss>' \
  'push %rbx' 'sub $0x8,%rsp'; do
  exits 1 read_function_with "$instruction"
  prints_only "$instruction"
done
exits 1 read_function_with 'neg %rdi' 'jmp 100 <miss>'
prints 'no path returns'
