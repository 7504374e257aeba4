#include "scores.h"

namespace nanozone::bench {

using namespace command;

Scores::Scores(const Comparison& results, const std::string& baseline_name) : comparison(results) {
  for (size_t i = 0; i < comparison.allocators.size(); ++i) {
    if (name(i) == baseline_name) baseline = i;
    if (name(i) == kNanozone) subject = i;
  }
}

std::vector<Scores::Kind> Scores::kinds() const {
  std::vector<Kind> found;
  for (size_t job = 0; job < comparison.jobs.size(); ++job) {
    const std::string& job_name = comparison.jobs[job].name;
    const std::string kind = job_name.substr(0, job_name.find('/'));
    if (found.empty() || found.back().name != kind) found.push_back({kind, {}});
    found.back().jobs.push_back(job);
  }
  return found;
}

std::optional<double> Scores::ratio(size_t job, size_t numerator, size_t denominator,
                                    Metric metric) const {
  const std::vector<Series>& row = comparison.series[job];
  if (!row[numerator].measured() || !row[denominator].measured()) return std::nullopt;
  return row[numerator].ratio_to(row[denominator], metric).median;
}

std::optional<double> Scores::mean_ratio(size_t numerator, size_t denominator, Metric metric,
                                         const std::string& only_kind) const {
  std::vector<double> means;
  for (const Kind& kind : kinds()) {
    if (!only_kind.empty() && kind.name != only_kind) continue;
    std::vector<double> ratios;
    for (const size_t job : kind.jobs) {
      const auto value = ratio(job, numerator, denominator, metric);
      if (!value) return std::nullopt;
      ratios.push_back(*value);
    }
    means.push_back(geometric_mean(ratios));
  }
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
