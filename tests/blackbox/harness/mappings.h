// The process's mappings, as /proc/self/smaps lists them.
#pragma once

#include <sys/mman.h>

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <vector>

#include "harness/check.h"

namespace blackbox {

struct Mapping {
  uintptr_t start = 0;
  uintptr_t end = 0;
  bool is_anonymous = false;
  bool refuses_huge_pages = false;
};

inline std::vector<Mapping> read_mappings() {
  std::vector<Mapping> mappings;
  FILE* file = fopen("/proc/self/smaps", "r");
  CHECK(file != nullptr);
  char line[4400];
  while (fgets(line, sizeof line, file) != nullptr) {
    Mapping next;
    size_t inode = 0;
    if (sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %*s %*s %*s %zu", &next.start, &next.end, &inode) ==
        3) {
      next.is_anonymous = inode == 0;
      mappings.push_back(next);
    } else if (strstr(line, "VmFlags:") == line) {
      mappings.back().refuses_huge_pages = strstr(line, " nh") != nullptr;
    }
  }
  fclose(file);
  return mappings;
}

// Gives the present mappings what they would have on a kernel whose huge pages are set to "always".
inline void imitate_huge_pages_always() {
  for (const Mapping& each : read_mappings()) {
    if (!each.is_anonymous || each.refuses_huge_pages) continue;
    madvise(reinterpret_cast<void*>(each.start), each.end - each.start, MADV_HUGEPAGE);
  }
}

}  // namespace blackbox
