#include <fmt/format.h>

#include <filesystem>

#include "profile/views.h"
#include "subcommands/subcommands.h"
#include "support/error.h"
#include "support/text.h"

namespace nanozone::command {
namespace {

namespace fs = std::filesystem;

// The name given to `run --profile` stands for its FILE.PID. Several of those may come from
// different runs, so they are merged only if the user names them.
std::string resolve(const std::string& path) {
  if (std::error_code ignored; path.empty() || fs::exists(path, ignored)) return path;
  const std::vector<std::string> candidates = find_process_files(path);
  if (candidates.size() > 1) {
    fail("{} has the profiles of {} processes; name one, or several to add up: {}", path,
         candidates.size(), fmt::join(candidates, " "));
  }
  return candidates.empty() ? path : candidates.front();
}

}  // namespace

int report(const ReportRequest& request) {
  // As after "--svg heap.*", where the picture's name was left out.
  if (is_heap_profile(request.svg_path)) {
    fail("--svg would overwrite the profile {}", request.svg_path);
  }
  std::vector<Stack> stacks;
  std::vector<std::string> names;
  bool sampled = false;
  for (const std::string& given : request.paths) {
    const HeapProfile profile = read_heap_profile(resolve(given));
    const std::vector<Stack> more = symbolize(profile);
    stacks.insert(stacks.end(), more.begin(), more.end());
    names.push_back(fs::path(profile.path).filename());
    sampled |= profile.rate > 1;
  }
  const std::string title = fmt::format("{}", fmt::join(names, ", "));
  // A program that frees everything before it exits still has a story to tell.
  const bool allocated = request.allocated || total_usage(stacks).in_use.bytes == 0;
  const Measure measure = allocated ? &Usage::allocated : &Usage::in_use;
  if (!request.svg_path.empty()) {
    write_file(request.svg_path, flame_graph(stacks, measure, "Heap profile " + title));
  } else if (stacks.empty()) {
    fmt::print("{}: no allocation was {}\n", printable(title), sampled ? "sampled" : "recorded");
  } else {
    fmt::print("{}: sites by bytes {}{}\n\n{}", printable(title),
               allocated ? "allocated in all" : "in use", sampled ? ", estimated from samples" : "",
               site_table(stacks, measure, request.top));
  }
  return 0;
}

}  // namespace nanozone::command
