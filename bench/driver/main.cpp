// The program behind scripts/bench. See docs/benchmarks.md.
#include <algorithm>

#include "charts.h"
#include "engine/options.h"
#include "suites.h"
#include "support/error.h"
#include "support/text.h"
#include "tables.h"

namespace nanozone::bench {
namespace {

using namespace command;

struct Request : ComparisonRequest {
  std::string suite = "speed";
  std::vector<std::string> filters;
  bool quick = false;
  bool list = false;
};

const Suite& find_suite(const std::string& name) {
  for (const Suite& suite : all_suites()) {
    if (name == suite.name) return suite;
  }
  fail("no suite is called '{}'; --help lists them", name);
}

std::vector<Job> choose_jobs(const Suite& suite, const Request& request) {
  std::vector<Job> jobs = suite.jobs(suite, request.quick);
  std::erase_if(jobs, [&](const Job& job) {
    return !request.filters.empty() &&
           std::none_of(request.filters.begin(), request.filters.end(), [&](const auto& filter) {
             return job.name.find(filter) != std::string::npos;
           });
  });
  if (jobs.empty())
    fail("nothing in {} is left to run; --list without a filter shows the names", suite.name);
  return jobs;
}

int run_suite(const Suite& suite, const Request& request) {
  const std::vector<Job> jobs = choose_jobs(suite, request);
  if (request.list) {
    for (const Job& job : jobs) {
      fmt::print("{:<28} {}\n", job.name, quote_command(job.launch.command));
    }
    return 0;
  }
  request.require_writable_outputs();
  Comparison comparison{choose_allocators(request.choice), jobs, request.plan};
  if (suite.arrange) suite.arrange(comparison.allocators);
  comparison.run();
  const Scores scores(comparison, suite.baseline);
  fmt::print("{}", run_notes(comparison));
  if (suite.subject == Subject::kTimeAndMemory)
    fmt::print("\nPeak RSS in MiB\n{}", memory_table(scores));
  if (suite.subject == Subject::kMemory) {
    fmt::print("\nResident MiB\n{}", memory_table(scores));
  } else {
    fmt::print("\n{}", speed_table(scores));
  }
  if (!request.json_path.empty()) {
    write_file(request.json_path, comparison.to_json(scores.baseline));
  }
  if (!request.svg_path.empty()) write_file(request.svg_path, draw_chart(suite, scores));
  return comparison.has_problems();
}

std::string describe_suites() {
  Table table("l");
  for (const Suite& suite : all_suites()) table.add({"", suite.name, suite.description});
  return "Suites:\n" + table.render();
}

int run(int argc, char** argv) {
  Request request;
  CLI::App app("Measures nanozone beside other allocators.", "scripts/bench");
  app.add_option("suite", request.suite, "What to measure; speed unless given");
  app.add_option("-f,--filter", request.filters, "Only the jobs whose names contain one of these")
      ->type_name("TEXT,TEXT")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("-q,--quick", request.quick, "Shorter jobs and fewer runs");
  app.add_flag("--list", request.list, "Print each job's name and command");
  add_comparison_options(app, request);
  app.footer(describe_suites());
  CLI11_PARSE(app, argc, argv);
  refuse_empty_values({argv, argv + argc});

  const Suite& suite = find_suite(request.suite);
  if (app.count("--runs") == 0) request.plan.runs = request.quick ? suite.quick_runs : suite.runs;
  if (app.count("--warmups") == 0) request.plan.warmups = suite.warmups;
  request.plan.warm_bytes = size_t{request.quick ? 128U : 1024U} << 20;
  return run_suite(suite, request);
}

}  // namespace
}  // namespace nanozone::bench

int main(int argc, char** argv) {
  return nanozone::command::exit_status_of([&] { return nanozone::bench::run(argc, argv); });
}
