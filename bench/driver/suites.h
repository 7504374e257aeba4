#pragma once

#include <string>
#include <vector>

#include "engine/comparison.h"

namespace nanozone::bench {

struct Suite {
  const char* name;
  const char* description;
  // Jobs are named KIND/CASE, and each kind weighs the same in a mean.
  std::vector<command::Job> (*jobs)(const Suite& suite, bool quick);
  // What ratios are taken against, if it takes part; otherwise the first allocator.
  const char* baseline = "jemalloc";
  // Whole programs need a run to warm the file cache. A workload warms itself.
  unsigned warmups = 0;
};

const std::vector<Suite>& all_suites();

}  // namespace nanozone::bench
