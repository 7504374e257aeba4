#include "suites.h"

#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace nanozone::bench {
namespace {

using namespace command;

std::vector<std::string> lines_printed_by(const std::vector<std::string>& command) {
  const Outcome outcome = run_process({.command = command});
  if (!outcome.failure.empty()) fail("{} failed with {}", quote_command(command), outcome.failure);
  return split(outcome.output, "\n");
}

void read_time_per_operation(const std::string& output, Sample& sample) {
  const auto result = nlohmann::json::parse(output).at("benchmarks").at(0);
  const double operations = result.at("operations");
  sample.seconds = result.at("real_time").get<double>() / 1e9 / operations;
  sample.cpu_seconds = result.at("cpu_time").get<double>() / 1e9 / operations;
}

// The workloads whose names begin with the suite's, each in a process of its own.
std::vector<Job> workload_jobs(const Suite& suite, bool quick) {
  const std::string prefix = std::string(suite.name) + '/';
  const auto command = [&](const std::string& start, const char* option) {
    return std::vector<std::string>{BENCH_WORKLOADS, option, "--benchmark_filter=^" + start,
                                    quick ? "1" : "10"};
  };
  std::vector<Job> jobs;
  for (const std::string& line : lines_printed_by(command(prefix, "--benchmark_list_tests"))) {
    // Google Benchmark appends "/iterations:N" or "/min_time:T", and more.
    const std::string name = line.substr(0, line.rfind('/', line.find(':')));
    jobs.push_back({name.substr(prefix.size()),
                    {.command = command(name + '/', "--benchmark_format=json")},
                    read_time_per_operation});
  }
  return jobs;
}

void read_mebibytes(const std::string& output, Sample& sample) {
  sample.resident_bytes = std::stod(output) * (1 << 20);
}

// The scenarios that the tests hold nanozone to.
std::vector<Job> footprint_jobs(const Suite&, bool quick) {
  const std::string program = BENCH_FOOTPRINT;
  if (program.empty()) fail("the footprint scenarios are built with the tests, which are disabled");
  std::vector<Job> jobs;
  for (const std::string& line : lines_printed_by({program, "--targets"})) {
    const auto words = split(line, " ");
    // The long run's figure is a growth, often zero, which has no ratio.
    if (line.starts_with("slow/") || line.starts_with("long-run/")) continue;
    if (quick && !line.starts_with("table/")) continue;
    jobs.push_back({fmt::format("{} (target {})", words.at(0), words.at(1)),
                    {.command = {program, "--measure", words[0]}},
                    read_mebibytes});
  }
  return jobs;
}

void with_and_without_profiler(std::vector<Allocator>& allocators) {
  std::erase_if(allocators, [](const Allocator& allocator) { return allocator.name != kNanozone; });
  if (allocators.empty()) fail("the profiler suite needs nanozone");
  allocators.push_back({kNanozone + "-profiling",
                        allocators[0].library,
                        {{"MallocProfile", scratch_folder() + "/profile"}}});
}

}  // namespace

const std::string& scratch_folder() {
  static const ScratchFolder folder;
  return folder.path();
}

const std::vector<Suite>& all_suites() {
  static const std::vector<Suite> suites = {
      {.name = "speed", .description = "allocation-bound workloads", .jobs = workload_jobs},
      {.name = "programs", .description = "real programs", .jobs = program_jobs, .warmups = 1},
      {.name = "footprint",
       .description = "resident memory at rest and at the peak",
       .jobs = footprint_jobs,
       .subject = Subject::kMemory,
       .runs = 3,
       .quick_runs = 1},
      {.name = "zones",
       .description = "batches and whole zones, against malloc and free",
       .jobs = workload_jobs},
      {.name = "start",
       .description = "starting a trivial process",
       .jobs = workload_jobs,
       .subject = Subject::kTime,
       .baseline = "glibc",
       .runs = 15,
       .quick_runs = 7,
       .warmups = 1},
      {.name = "sizes",
       .description = "1 B to 1 GiB through each interface",
       .jobs = workload_jobs,
       .subject = Subject::kTimeAcrossScales,
       .runs = 3},
      {.name = "scaling",
       .description = "1 to 256 threads, and heaps of 1 MiB to 8 GiB",
       .jobs = workload_jobs,
       .subject = Subject::kTimeAcrossScales,
       .runs = 3},
      {.name = "profiler",
       .description = "real programs with and without the heap profiler",
       .jobs = program_jobs,
       .baseline = "nanozone",
       .runs = 15,
       .quick_runs = 5,
       .warmups = 1,
       .arrange = with_and_without_profiler},
  };
  return suites;
}

}  // namespace nanozone::bench
