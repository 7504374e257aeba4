// The environment variables. One table in options.cpp parses them and describes them.
#pragma once

#include "support/report.h"

namespace nz {

enum class StatisticsFormat : uint8_t { kNone, kText, kJson };

struct Options {
  bool help = false;
  bool nano_zone = true;
  bool space_efficient = false;
  bool scribble = false;
  bool zero_on_free = false;
  bool guard_edges = false;
  bool error_abort = false;
  bool stack_logging = false;
  bool leaks = false;
  StatisticsFormat statistics = StatisticsFormat::kNone;
  size_t check_heap_start = 0;
  size_t check_heap_each = 1000;
  size_t limit = 0;
  size_t profile_rate = 2 * MiB;
  // These point into the environment, which programs may overwrite: use or copy them at start-up.
  const char* log_file = nullptr;
  const char* profile = nullptr;
  const char* leaks_file = nullptr;
};

// Written once, at start-up.
NZ_HIDDEN extern constinit Options options;

// Warns of each bad value, and keeps the default for it.
Options parse_options(const char* const* environment);
// Sets `options`, opens the log and prints the help.
void load_options(const char* const* environment);

// A Markdown table, which reads well enough on a terminal to serve as MallocHelp too.
void describe_options(Writer& out);

}  // namespace nz
