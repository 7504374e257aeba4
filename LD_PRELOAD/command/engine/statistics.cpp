#include "engine/statistics.h"

#include <algorithm>
#include <cmath>

namespace nanozone::command {
namespace {

// The sign test: each value falls below the true median with probability 1/2. Returns how many
// can be dropped at each end while the chance of missing it on that side stays within 2.5%.
size_t droppable_values(size_t count) {
  const auto n = static_cast<double>(count);
  double tail = 0;
  for (size_t below = 0;; ++below) {
    const auto k = static_cast<double>(below);
    tail += std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) -
                     n * std::log(2.0));
    if (tail > 0.025) return below == 0 ? 0 : below - 1;
  }
}

}  // namespace

Estimate estimate(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const size_t count = values.size();
  const size_t dropped = droppable_values(count);
  return {.median = (values[(count - 1) / 2] + values[count / 2]) / 2,
          .low = values[dropped],
          .high = values[count - 1 - dropped],
          .confident = count >= kRunsForConfidence};
}

double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

}  // namespace nanozone::command
