#pragma once

#include <optional>
#include <string>

#include "engine/comparison.h"

namespace nanozone::bench {

// Reads a finished comparison as ratios and means.
class Scores {
 public:
  Scores(const command::Comparison& results, const std::string& baseline_name);

  const command::Comparison& comparison;
  size_t baseline = 0;
  std::optional<size_t> subject;  // nanozone

  const std::string& name(size_t allocator) const { return comparison.allocators[allocator].name; }

  struct Kind {
    std::string name;
    std::vector<size_t> jobs;
  };
  std::vector<Kind> kinds() const;

  // The median of `numerator`'s figure over `denominator`'s. Nothing unless both were measured.
  std::optional<double> ratio(size_t job, size_t numerator, size_t denominator,
                              command::Metric metric) const;
  // The geometric mean of those ratios over the kinds, or within one kind.
  std::optional<double> mean_ratio(size_t numerator, size_t denominator, command::Metric metric,
                                   const std::string& only_kind = "") const;

  struct Rival {
    size_t allocator;
    double ratio;  // its figure over the subject's: above 1, the subject leads
  };
  // The peer with the least of `metric` on one job, or on the mean.
  std::optional<Rival> best_peer(std::optional<size_t> job, command::Metric metric) const;
};

}  // namespace nanozone::bench
