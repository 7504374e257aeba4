// Usage: workloads [Google Benchmark's options] [LENGTH], where LENGTH multiplies the passes.
#include <cstdio>

#include "workload.h"

namespace nanozone::bench {
namespace {

int length = 1;

}  // namespace

bool is_quick_run() { return length == 1; }

void add(const std::string& name, int passes, const std::function<void(State&)>& body) {
  auto* workload = benchmark::RegisterBenchmark(name.c_str(), body);
  workload->UseRealTime()->MeasureProcessCPUTime();
  passes == kUntilTimeIsUp ? workload->MinTime(0.003 * length)
                           : workload->Iterations(passes == kOnce ? 1 : passes * length);
}

}  // namespace nanozone::bench

int main(int argc, char** argv) {
  using namespace nanozone::bench;
  benchmark::Initialize(&argc, argv);
  if (argc > 1) length = std::atoi(argv[1]);
  if (argc > 2 || length < 1) {
    std::fprintf(stderr, "usage: %s [--benchmark_filter=REGEX ...] [LENGTH]\n", argv[0]);
    return 2;
  }
  add_call_workloads();
  add_structure_workloads();
  add_tide_workloads();
  add_thread_workloads();
  add_zone_workloads();
  add_start_workloads();
  add_sweep_workloads();
  return benchmark::RunSpecifiedBenchmarks() == 0;
}
