#!/usr/bin/env bash
# The public headers compile in each language standard, without a warning.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"

printf '#include <%s>\n' malloc/malloc.h nanozone/nanozone.h malloc.h stdlib.h >api.c
echo 'size_t used(void); size_t used(void) { struct mstats all = mstats(); return all.bytes_used; }' >>api.c
printf '#include <nanozone/zone.hpp>\ntemplate class nanozone::ZoneAllocator<int>;\n' >adapters.cpp

compiles() {
  exits 0 "$compiler" -fsyntax-only -Wall -Wextra -Wshadow -Wundef -pedantic -Werror \
    -I"$here/../../allocator/include" "$@"
}

for compiler in gcc clang; do
  needs $compiler
  for standard in c89 c99 c11 c17; do compiles -std=$standard api.c; done
  for standard in c++98 c++11 c++20; do compiles -std=$standard -x c++ api.c; done
  compiles -std=c++17 adapters.cpp
  compiles -std=c++20 -fno-exceptions -fno-rtti adapters.cpp
done
compiles -fblocks api.c
