#include <algorithm>
#include <climits>

#include "configuration.h"
#include "engine/options.h"
#include "subcommands/subcommands.h"
#include "support/error.h"

namespace nanozone::command {
namespace {

// Everything from the first word that is no option belongs to the user's program, as typed.
CLI::App* add_launcher(CLI::App& app, const char* name, const char* description) {
  return app.add_subcommand(name, description)
      ->prefix_command()
      ->footer(fmt::format("The program to run comes last:\n  nanozone {} [OPTIONS] -- COMMAND...",
                           name));
}

std::vector<std::string> command_of(const CLI::App& launcher,
                                    const std::vector<std::string>& after_separator) {
  std::vector<std::string> command = launcher.remaining();
  if (!command.empty() && command.front().starts_with('-')) {
    fail("{} has no option {}; see 'nanozone {} --help'", launcher.get_name(), command.front(),
         launcher.get_name());
  }
  command.insert(command.end(),
                 after_separator.begin() + (command.empty() && !after_separator.empty()),
                 after_separator.end());
  if (command.empty())
    fail("name a program: nanozone {} [OPTIONS] -- COMMAND...", launcher.get_name());
  return command;
}

CLI::App* add_run(CLI::App& app, RunRequest& request) {
  CLI::App* run = add_launcher(app, "run", "Run a program on nanozone");
  run->add_flag("--stats", request.stats, "Print heap statistics at exit");
  run->add_option("--profile", request.profile_path, "Write a heap profile to FILE.PID at exit")
      ->type_name("FILE");
  run->add_flag("--leaks", request.leaks, "List the blocks that nothing points to at exit");
  run->add_flag("--debug", request.debug, "Scribble on new and freed blocks, and guard large ones");
  run->add_option("--limit", request.limit, "Fail allocations past this size, such as 512M")
      ->type_name("SIZE");
  return run;
}

void add_report(CLI::App& app, ReportRequest& request) {
  CLI::App* report = app.add_subcommand("report", "Show where a heap profile's memory went");
  report->add_option("profile", request.paths, "From 'run --profile'; several are added up")
      ->type_name("FILE")
      ->required();
  report->add_option("--svg", request.svg_path, "Draw a flame graph instead of the table")
      ->type_name("FILE")
      ->check(names_a_file);
  report->add_option("--top", request.top, "Sites to list")
      ->type_name("N")
      ->check(CLI::Range(1, INT_MAX).description(""))
      ->capture_default_str();
  report->add_flag("--allocated", request.allocated, "Rank by all bytes allocated, freed or not");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs programs on the nanozone allocator, and measures them.", "nanozone");
  app.set_version_flag("--version", "nanozone " NANOZONE_VERSION);
  app.require_subcommand(0, 1);
  RunRequest run_request;
  CLI::App* run_app = add_run(app, run_request);
  CompareRequest compare_request;
  CLI::App* compare_app = add_launcher(app, "compare", "Time a program under each allocator");
  add_comparison_options(*compare_app, compare_request);
  ReportRequest report_request;
  add_report(app, report_request);

  // CLI11 would go on interpreting some words after "--", such as "[a,b]" and subcommands' names.
  char** const end = argv + argc;
  const bool launches =
      argc > 1 && (argv[1] == run_app->get_name() || argv[1] == compare_app->get_name());
  char** const separator = launches ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(separator - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kOwnFailure;
  }
  refuse_empty_values({argv, separator - app.remaining_size(true)});
  if (*run_app) {
    run_request.command = command_of(*run_app, {separator, end});
    return run(run_request);
  }
  if (*compare_app) {
    compare_request.command = command_of(*compare_app, {separator, end});
    return compare(compare_request);
  }
  if (!report_request.paths.empty()) return report(report_request);
  fmt::print(stderr, "{}", app.help());
  return kOwnFailure;
}

}  // namespace
}  // namespace nanozone::command

int main(int argc, char** argv) {
  return nanozone::command::exit_status_of([&] { return nanozone::command::dispatch(argc, argv); });
}
