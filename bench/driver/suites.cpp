#include "suites.h"

#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/text.h"

namespace nanozone::bench {
namespace {

using namespace command;

void read_time_per_operation(const std::string& output, Sample& sample) {
  const auto result = nlohmann::json::parse(output).at("benchmarks").at(0);
  const double nanoseconds_a_pass = result.at("real_time");
  sample.seconds = nanoseconds_a_pass / 1e9 / result.at("operations").get<double>();
}

// The workloads whose names begin with the suite's, each in a process of its own.
std::vector<Job> workload_jobs(const Suite& suite, bool quick) {
  const std::string prefix = std::string(suite.name) + '/';
  const Outcome list = run_process(
      {.command = {BENCH_WORKLOADS, "--benchmark_list_tests", "--benchmark_filter=^" + prefix}});
  if (!list.failure.empty()) fail("cannot list the workloads: {}", list.failure);
  std::vector<Job> jobs;
  for (const std::string& line : split(list.output, "\n")) {
    const std::string name = line.substr(0, line.find("/iterations:"));
    jobs.push_back({name.substr(prefix.size()),
                    {.command = {BENCH_WORKLOADS, "--benchmark_format=json",
                                 fmt::format("--benchmark_filter=^{}/", name), quick ? "1" : "10"}},
                    read_time_per_operation});
  }
  return jobs;
}

}  // namespace

const std::vector<Suite>& all_suites() {
  static const std::vector<Suite> suites = {
      {"speed", "allocation-bound workloads", workload_jobs},
  };
  return suites;
}

}  // namespace nanozone::bench
