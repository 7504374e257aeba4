#pragma once

#include <cstddef>
#include <vector>

namespace nanozone::command {

// With fewer values, even their whole range holds the true median less than 95% of the time.
constexpr size_t kRunsForConfidence = 6;

// A median and its 95% confidence interval, which assumes nothing about the distribution.
struct Estimate {
  double median;
  double low;
  double high;
  bool confident;  // if not, low and high are only the range of the values

  bool differs_from(double value) const { return confident && (low > value || high < value); }
};

// `values` must not be empty.
Estimate estimate(std::vector<double> values);
double geometric_mean(const std::vector<double>& values);

}  // namespace nanozone::command
