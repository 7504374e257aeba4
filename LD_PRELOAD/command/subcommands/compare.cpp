#include <sys/stat.h>
#include <unistd.h>

#include <cmath>

#include "engine/bar_chart.h"
#include "subcommands/subcommands.h"
#include "support/error.h"
#include "support/program.h"
#include "support/text.h"

namespace nanozone::command {
namespace {

struct Column {
  const char* title;
  Metric metric;
  std::string (*format)(double);
};

constexpr Column kColumns[] = {{"wall time", &Sample::seconds, format_seconds},
                               {"CPU time", &Sample::cpu_seconds, format_seconds},
                               {"peak RSS", &Sample::resident_bytes, format_bytes}};

// Every run must read the same input, which only a file can give.
std::string repeatable_input() {
  struct stat input {};
  if (fstat(STDIN_FILENO, &input) != 0) return "/dev/null";
  if (S_ISREG(input.st_mode)) return "/proc/self/fd/0";
  if (S_ISFIFO(input.st_mode)) {
    warn("the runs get no input, since a pipe cannot be read twice; use '< FILE' to give them one");
  }
  return "/dev/null";
}

// The first allocator with results.
size_t find_baseline(const std::vector<Series>& results) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].measured()) return i;
  }
  return 0;
}

std::string format_ratio(const Estimate& ratio) {
  return fmt::format("{:.2f} [{:.2f}, {:.2f}]{}", ratio.median, ratio.low, ratio.high,
                     ratio.differs_from(1) ? "" : " ~");
}

std::string results_table(const Comparison& comparison, size_t baseline) {
  const std::vector<Series>& results = comparison.series[0];
  Table table("lrlrlrl");
  std::vector<std::string> row = {""};
  for (const Column& column : kColumns) row.insert(row.end(), {column.title, "ratio"});
  table.add(row);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].measured()) continue;
    row = {comparison.allocators[i].name};
    for (const Column& column : kColumns) {
      row.push_back(column.format(results[i].estimate_of(column.metric).median));
      row.push_back(i == baseline
                        ? "1"
                        : format_ratio(results[i].ratio_to(results[baseline], column.metric)));
    }
    table.add(row);
  }
  const unsigned runs = comparison.plan.runs;
  return fmt::format(
      "{}\nMedians of {} run{}. Ratios are to {}, lower is better, with {}.\n"
      "~ marks a difference that cannot be told from noise.\n",
      table.render(), runs, runs == 1 ? "" : "s", printable(comparison.allocators[baseline].name),
      runs >= kRunsForConfidence ? "a 95% confidence interval" : "their range");
}

std::string verdict(const Comparison& comparison, size_t subject, size_t baseline) {
  const Estimate ratio =
      comparison.series[0][subject].ratio_to(comparison.series[0][baseline], &Sample::seconds);
  const std::string& ours = comparison.allocators[subject].name;
  const std::string theirs = printable(comparison.allocators[baseline].name);
  if (!ratio.confident) {
    return fmt::format("It takes at least {} runs to tell a difference from noise.\n",
                       kRunsForConfidence);
  }
  if (!ratio.differs_from(1)) {
    return fmt::format("The difference in wall time between {} and {} is only noise.\n", ours,
                       theirs);
  }
  return fmt::format("{} takes {:.1f}% {} wall time than {}.\n", ours,
                     100 * std::abs(ratio.median - 1), ratio.median < 1 ? "less" : "more", theirs);
}

void print_results(const Comparison& comparison, size_t baseline) {
  const std::vector<Series>& results = comparison.series[0];
  if (results[baseline].measured()) fmt::print("{}", results_table(comparison, baseline));
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string& name = comparison.allocators[i].name;
    if (name == kNanozone && i != baseline && results[i].measured()) {
      fmt::print("{}", verdict(comparison, i, baseline));
    }
    if (!results[i].note().empty()) fmt::print("{}: {}\n", printable(name), results[i].note());
  }
}

std::string draw(const Comparison& comparison) {
  std::vector<BarPanel> panels;
  for (const Column& column : kColumns) {
    panels.push_back(measured_panel(column.title, comparison, 0, column.metric, column.format));
  }
  const unsigned runs = comparison.plan.runs;
  return draw_bar_chart(
      comparison.jobs[0].name,
      fmt::format("Lower is better. Medians of {} runs; the lines are {}.", runs,
                  runs >= kRunsForConfidence ? "95% confidence intervals" : "their ranges"),
      panels);
}

}  // namespace

int compare(const CompareRequest& request) {
  if (const auto obstacle = preload_obstacle(find_program(request.command[0]))) {
    warn("{}; only the programs that it starts can differ", *obstacle);
  }
  request.require_writable_outputs();
  const Job job{quote_command(request.command),
                {.command = request.command, .input = repeatable_input()}};
  Comparison comparison{choose_allocators(request.choice), {job}, request.plan};
  comparison.run();
  const size_t baseline = find_baseline(comparison.series[0]);
  print_results(comparison, baseline);
  if (!request.json_path.empty()) write_file(request.json_path, comparison.to_json(baseline));
  if (!request.svg_path.empty()) write_file(request.svg_path, draw(comparison));
  return comparison.has_problems();
}

}  // namespace nanozone::command
