#include "scores.h"

#include <map>

namespace nanozone::bench {

using namespace command;

Scores::Scores(const Comparison& results, const std::string& baseline_name) : comparison(results) {
  for (size_t i = 0; i < comparison.allocators.size(); ++i) {
    if (name(i) == baseline_name) baseline = i;
    if (name(i) == kNanozone) subject = i;
  }
}

std::string Scores::kind(size_t job) const {
  const std::string& job_name = comparison.jobs[job].name;
  return job_name.substr(0, job_name.find('/'));
}

std::optional<double> Scores::ratio(size_t job, size_t numerator, size_t denominator,
                                    Metric metric) const {
  const std::vector<Series>& row = comparison.series[job];
  if (!row[numerator].measured() || !row[denominator].measured()) return std::nullopt;
  return row[numerator].ratio_to(row[denominator], metric).median;
}

std::optional<double> Scores::mean_ratio(size_t numerator, size_t denominator, Metric metric,
                                         const std::string& only_kind) const {
  std::map<std::string, std::vector<double>> kinds;
  for (size_t job = 0; job < comparison.jobs.size(); ++job) {
    if (!only_kind.empty() && kind(job) != only_kind) continue;
    const auto value = ratio(job, numerator, denominator, metric);
    if (!value) return std::nullopt;
    kinds[kind(job)].push_back(*value);
  }
  std::vector<double> means;
  means.reserve(kinds.size());
  for (const auto& entry : kinds) means.push_back(geometric_mean(entry.second));
  return geometric_mean(means);
}

std::optional<Scores::Rival> Scores::best_peer(std::optional<size_t> job, Metric metric) const {
  std::optional<Rival> best;
  for (size_t peer = 0; subject && peer < comparison.allocators.size(); ++peer) {
    // Another build of nanozone, added as nanozone-SOMETHING, is no peer.
    if (name(peer).starts_with(kNanozone)) continue;
    const auto value =
        job ? ratio(*job, peer, *subject, metric) : mean_ratio(peer, *subject, metric);
    if (value && (!best || *value < best->ratio)) best = {peer, *value};
  }
  return best;
}

}  // namespace nanozone::bench
