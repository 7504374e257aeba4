// The one engine behind `nanozone compare` and the benchmarks.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/allocators.h"
#include "engine/process.h"
#include "engine/statistics.h"

namespace nanozone::command {

struct Job {
  std::string name;
  Launch launch;
  // Optional. Checks the output, or takes the figures of a job that measures itself from it.
  // Throws to fail the run.
  std::function<void(const std::string& output, Sample& sample)> read_output = nullptr;
};

struct Plan {
  unsigned runs = 10;
  unsigned warmups = 1;
  bool huge_pages = true;
  // A virtual machine may hand free memory back to its host, which makes the next first touch far
  // slower. Each run is preceded by touching as much as the job has used, and at least
  // `warm_bytes`; or, for the cold case, by a pause in which the host takes it.
  size_t warm_bytes = 0;
  bool cold_memory = false;
};

using Metric = double Sample::*;

// One job under one allocator.
struct Series {
  std::vector<Sample> samples;  // one a round; none if there is a `problem`
  std::string problem;          // a run failed, or the library did not serve malloc
  std::string caveat;           // it served only some of the job's processes

  bool measured() const { return !samples.empty(); }
  const std::string& note() const { return measured() ? caveat : problem; }
  Estimate estimate_of(Metric metric) const;
  // Of the ratios within each round, which cancels the machine's drift.
  Estimate ratio_to(const Series& other, Metric metric) const;
};

struct Comparison {
  std::vector<Allocator> allocators;
  std::vector<Job> jobs;
  Plan plan;
  std::vector<std::vector<Series>> series = {};  // by job, then allocator

  // In each round every allocator runs a job once, and who goes first rotates.
  void run();
  bool has_problems() const;
  std::string to_json(size_t baseline) const;
};

}  // namespace nanozone::command
