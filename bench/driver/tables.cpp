#include "tables.h"

#include <fmt/core.h>

#include "support/text.h"

namespace nanozone::bench {
namespace {

using namespace command;
using Row = std::vector<std::string>;

constexpr Metric kTime = &Sample::seconds;
constexpr Metric kMemory = &Sample::resident_bytes;

std::string format_ratio(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.2f}", *ratio) : "-";
}

std::string median_time(const Series& series) {
  return series.measured() ? format_seconds(series.estimate_of(kTime).median) : "-";
}

template <typename Cell>
Row make_row(const Scores& scores, Row row, Cell cell) {
  for (size_t i = 0; i < scores.comparison.allocators.size(); ++i) row.push_back(cell(i));
  return row;
}

Row with_best_peer(Row row, const Scores& scores, std::optional<size_t> job) {
  if (const auto rival = scores.best_peer(job, kTime)) {
    row.push_back(format_ratio(rival->ratio));
    row.push_back(scores.name(rival->allocator));
  }
  return row;
}

}  // namespace

std::string speed_table(const Scores& scores) {
  const Comparison& comparison = scores.comparison;
  const size_t timed = scores.subject.value_or(scores.baseline);
  Table table("l" + std::string(comparison.allocators.size() + 2, 'r') + "l");
  Row heading = make_row(scores, {"", "time"}, [&](size_t i) { return scores.name(i); });
  if (scores.best_peer(0, kTime)) heading.insert(heading.end(), {"lead", "over"});
  table.add(heading);
  for (size_t job = 0; job < comparison.jobs.size(); ++job) {
    const Row row = make_row(
        scores, {comparison.jobs[job].name, median_time(comparison.series[job][timed])},
        [&](size_t i) { return format_ratio(scores.ratio(job, scores.baseline, i, kTime)); });
    table.add(with_best_peer(row, scores, job));
  }
  const Row means = make_row(scores, {"mean of the kinds", ""}, [&](size_t i) {
    return format_ratio(scores.mean_ratio(scores.baseline, i, kTime));
  });
  table.add(with_best_peer(means, scores, std::nullopt));
  return fmt::format("Speed against {} (higher is better; the time is {}'s)\n{}",
                     scores.name(scores.baseline), scores.name(timed), table.render());
}

std::string memory_table(const Scores& scores) {
  const Comparison& comparison = scores.comparison;
  Table table("lr");
  table.add(make_row(scores, {""}, [&](size_t i) { return scores.name(i); }));
  for (size_t job = 0; job < comparison.jobs.size(); ++job) {
    table.add(make_row(scores, {comparison.jobs[job].name}, [&](size_t i) -> std::string {
      const Series& series = comparison.series[job][i];
      if (!series.measured()) return "-";
      return fmt::format("{:.1f}", series.estimate_of(kMemory).median / (1 << 20));
    }));
  }
  table.add(make_row(scores, {"mean against " + scores.name(scores.baseline)}, [&](size_t i) {
    return format_ratio(scores.mean_ratio(i, scores.baseline, kMemory));
  }));
  return table.render();
}

std::string run_notes(const Comparison& comparison) {
  Table table("l");
  std::string problems;
  for (size_t i = 0; i < comparison.allocators.size(); ++i) {
    const Allocator& allocator = comparison.allocators[i];
    bool served = false;
    for (size_t job = 0; job < comparison.jobs.size(); ++job) {
      const Series& series = comparison.series[job][i];
      served |= series.measured();
      if (!series.note().empty()) {
        problems +=
            fmt::format("{}, {}: {}\n", allocator.name, comparison.jobs[job].name, series.note());
      }
    }
    if (served) table.add({allocator.name, allocator.library});
  }
  return "malloc was served by\n" + table.render() + problems;
}

}  // namespace nanozone::bench
