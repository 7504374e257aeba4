#include "engine/comparison.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>
#include <utility>

#include "engine/progress.h"
#include "support/error.h"
#include "support/files.h"
#include "support/installation.h"

namespace nanozone::command {
namespace {

namespace fs = std::filesystem;

// Linux reports free pages to the host two seconds after they were freed.
constexpr std::chrono::seconds kCoolingTime{3};

void warm_memory(size_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  bytes = std::min(bytes, sysconf(_SC_AVPHYS_PAGES) * page / 2);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  madvise(memory, bytes, MADV_HUGEPAGE);
  for (size_t offset = 0; offset < bytes; offset += page) {
    static_cast<volatile char*>(memory)[offset] = 1;
  }
  munmap(memory, bytes);
}

// Runs one job under one allocator, round after round.
class Contestant {
 public:
  Contestant(const Job& job, const Allocator& allocator, const Plan& plan)
      : job_(job), allocator_(allocator), launch_(job.launch) {
    launch_.huge_pages = plan.huge_pages;
    launch_.keep_output = job.read_output != nullptr;
    for (const auto& [name, value] : allocator.settings) launch_.environment.set(name, value);
    if (allocator.name != kGlibc) launch_.environment.preload_first(allocator.library);
  }

  bool dropped_out() const { return !series_.problem.empty(); }
  const Series& series() const { return series_; }

  Sample run(bool counted) {
    const bool first = !std::exchange(started_, true);
    Outcome outcome = first ? run_with_probe() : run_process(launch_);
    const Sample measured = outcome.sample;
    if (outcome.failure.empty() && !dropped_out() && job_.read_output) {
      try {
        job_.read_output(outcome.output, outcome.sample);
      } catch (const std::exception& error) {
        outcome.failure = error.what();
      }
    }
    if (!outcome.failure.empty()) series_.problem = "a run failed with " + outcome.failure;
    if (counted) series_.samples.push_back(outcome.sample);
    if (dropped_out()) series_.samples.clear();
    return measured;
  }

 private:
  Outcome run_with_probe() {
    Outcome outcome = probe();
    if (allocator_.name == kGlibc && outcome.failure.empty() && !stranger_.empty()) {
      // The program links another allocator. Only then is libc preloaded, since that also puts
      // it ahead of the program's other libraries.
      launch_.environment.preload_last(allocator_.library);
      outcome = probe();
    }
    if (served_ && !stranger_.empty()) {
      series_.caveat = "did not serve malloc in every process: " + stranger_;
    } else if (!served_) {
      series_.problem = "did not serve malloc: " +
                        (stranger_.empty() ? "the program took no preloaded library" : stranger_);
    }
    return outcome;
  }

  Outcome probe() {
    const std::string probe_library = find_probe_library();
    if (probe_library.empty()) fail("malloc-probe.so is missing from this installation");
    const ScratchFile log;
    Launch launch = launch_;
    launch.environment.set("NANOZONE_PROBE", log.path());
    launch.environment.preload_first(probe_library);
    Outcome outcome = run_process(launch);

    served_ = false;
    stranger_.clear();
    const auto fields = split(log.contents(), std::string_view("\0", 1));
    for (size_t i = 0; i + 1 < fields.size(); i += 2) {
      const std::string& program = fields[i];
      const std::string& server = fields[i + 1];
      if (std::error_code ignored; fs::equivalent(server, allocator_.library, ignored)) {
        served_ = true;
      } else {
        stranger_ = printable(server == program ? fmt::format("{} has its own", program)
                                                : fmt::format("{} used {}", program, server));
      }
    }
    return outcome;
  }

  const Job& job_;
  const Allocator& allocator_;
  Launch launch_;
  Series series_;
  bool started_ = false;
  bool served_ = false;
  std::string stranger_;  // a process whose malloc came from elsewhere
};

std::vector<Series> run_job(const Job& job, const std::vector<Allocator>& allocators,
                            const Plan& plan, Progress& progress) {
  std::vector<Contestant> contestants;
  contestants.reserve(allocators.size());
  for (const Allocator& allocator : allocators) contestants.emplace_back(job, allocator, plan);
  size_t warm_bytes = plan.warm_bytes;
  for (unsigned round = 0; round < plan.warmups + plan.runs; ++round) {
    const bool counted = round >= plan.warmups;
    for (size_t turn = 0; turn < allocators.size(); ++turn) {
      const size_t index = (round + turn) % allocators.size();
      progress.begin_step(
          fmt::format("{}{}: {}", counted ? "" : "warm-up, ", allocators[index].name, job.name));
      if (contestants[index].dropped_out()) continue;
      if (counted && plan.cold_memory) {
        std::this_thread::sleep_for(kCoolingTime);
      } else if (counted) {
        warm_memory(warm_bytes);
      }
      const Sample sample = contestants[index].run(counted);
      warm_bytes = std::max(warm_bytes, static_cast<size_t>(sample.resident_bytes));
    }
  }
  std::vector<Series> series;
  series.reserve(contestants.size());
  for (const Contestant& contestant : contestants) series.push_back(contestant.series());
  return series;
}

}  // namespace

Estimate Series::estimate_of(Metric metric) const {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) values.push_back(sample.*metric);
  return estimate(values);
}

Estimate Series::ratio_to(const Series& other, Metric metric) const {
  // CPU time is counted in microseconds and can read zero.
  constexpr double kLeast = 1e-15;
  std::vector<double> ratios;
  for (size_t round = 0; round < samples.size(); ++round) {
    ratios.push_back(std::max(samples[round].*metric, kLeast) /
                     std::max(other.samples[round].*metric, kLeast));
  }
  return estimate(ratios);
}

void Comparison::run() {
  Progress progress(jobs.size() * allocators.size() * (plan.warmups + plan.runs));
  for (const Job& job : jobs) series.push_back(run_job(job, allocators, plan, progress));
}

bool Comparison::has_problems() const {
  return std::any_of(series.begin(), series.end(), [](const std::vector<Series>& row) {
    return !std::all_of(row.begin(), row.end(), std::mem_fn(&Series::measured));
  });
}

}  // namespace nanozone::command
