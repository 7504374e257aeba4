#include <nlohmann/json.hpp>

#include "engine/comparison.h"

namespace nanozone::command {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::pair<const char*, Metric> kMetrics[] = {{"wall_seconds", &Sample::seconds},
                                                       {"cpu_seconds", &Sample::cpu_seconds},
                                                       {"rss_bytes", &Sample::resident_bytes}};

Json describe(const Series& series, const Series& baseline, Metric metric) {
  Json json = {{"median", series.estimate_of(metric).median}};
  for (const Sample& sample : series.samples) json["samples"].push_back(sample.*metric);
  if (baseline.measured() && &series != &baseline) {
    const Estimate ratio = series.ratio_to(baseline, metric);
    json["ratio"] = {{"median", ratio.median},
                     {"low", ratio.low},
                     {"high", ratio.high},
                     {"significant", ratio.differs_from(1)}};
  }
  return json;
}

Json describe(const Allocator& allocator, const Series& series, const Series& baseline) {
  Json json = {{"allocator", allocator.name}, {"library", allocator.library}};
  if (!series.caveat.empty()) json["caveat"] = series.caveat;
  if (!series.measured()) {
    json["problem"] = series.problem;
    return json;
  }
  for (const auto& [name, metric] : kMetrics) json[name] = describe(series, baseline, metric);
  return json;
}

}  // namespace

std::string Comparison::to_json(size_t baseline) const {
  Json json = {{"baseline", allocators[baseline].name},
               {"runs", plan.runs},
               {"warmups", plan.warmups},
               {"huge_pages", plan.huge_pages},
               {"cold_memory", plan.cold_memory}};
  for (size_t job = 0; job < jobs.size(); ++job) {
    Json results;
    for (size_t i = 0; i < allocators.size(); ++i) {
      results.push_back(describe(allocators[i], series[job][i], series[job][baseline]));
    }
    json["jobs"].push_back(
        {{"name", jobs[job].name}, {"command", jobs[job].launch.command}, {"results", results}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace nanozone::command
