#pragma once

#include <string>
#include <vector>

#include "engine/comparison.h"

namespace nanozone::bench {

enum class Subject { kTimeAndMemory, kTime, kMemory, kTimeAcrossScales };

struct Suite {
  const char* name;
  const char* description;
  // Jobs are named KIND or KIND/CASE, and each kind weighs the same in a mean.
  std::vector<command::Job> (*jobs)(const Suite& suite, bool quick);
  Subject subject = Subject::kTimeAndMemory;
  // What ratios are taken against, if it takes part; otherwise the first allocator.
  const char* baseline = "jemalloc";
  unsigned runs = 7;
  unsigned quick_runs = 3;
  // A workload warms itself up; whole programs need a run for that.
  unsigned warmups = 0;
  // Optional. Changes who takes part.
  void (*arrange)(std::vector<command::Allocator>& allocators) = nullptr;
};

const std::vector<Suite>& all_suites();

std::vector<command::Job> program_jobs(const Suite& suite, bool quick);

// For generated inputs and outputs. It is removed at exit.
const std::string& scratch_folder();

}  // namespace nanozone::bench
