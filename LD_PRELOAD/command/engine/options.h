// The command-line options that `nanozone compare` and the benchmark driver share.
#pragma once

#include <CLI/CLI.hpp>
#include <span>

#include "engine/request.h"
#include "support/error.h"

namespace nanozone::command {

inline std::string names_a_file(const std::string& path) {
  return path.empty() ? "needs a file name" : "";
}

// CLI11 reads "--svg= FILE" as "--svg=FILE", so an empty shell variable would cost the user a file.
inline void refuse_empty_values(std::span<char* const> options) {
  for (const std::string_view word : options) {
    if (word.starts_with("--") && word.find('=') == word.size() - 1) fail("{} needs a value", word);
  }
}

inline void add_comparison_options(CLI::App& app, ComparisonRequest& request) {
  constexpr unsigned kMostRuns = 100000;
  app.add_option("-n,--runs", request.plan.runs, "Timed runs under each allocator")
      ->type_name("N")
      ->check(CLI::Range(1U, kMostRuns).description(""));
  app.add_option("--warmups", request.plan.warmups, "Untimed runs before those")
      ->type_name("N")
      ->check(CLI::Range(0U, kMostRuns).description(""));
  app.add_option("--with", request.choice.added, "Add an allocator's shared library; repeatable")
      ->type_name("NAME=PATH")
      ->allow_extra_args(false);
  app.add_option("--only", request.choice.only, "Run only these allocators")
      ->type_name("NAME,NAME")
      ->allow_extra_args(false);
  app.add_flag("--cold", request.plan.cold_memory,
               "Let a virtual machine's host take free memory back before each run");
  app.add_flag_callback(
      "--no-huge-pages", [&request] { request.plan.huge_pages = false; },
      "Deny the runs transparent huge pages");
  app.add_option("--json", request.json_path, "Write every sample as JSON")
      ->type_name("FILE")
      ->check(names_a_file);
  app.add_option("--svg", request.svg_path, "Draw a chart")->type_name("FILE")->check(names_a_file);
}

}  // namespace nanozone::command
