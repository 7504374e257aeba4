#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "profile/views.h"
#include "support/text.h"

namespace nanozone::command {
namespace {

constexpr size_t kLongestFunction = 72;

std::vector<std::string> usage_cells(const Usage& usage, double share) {
  return {format_bytes(usage.in_use.bytes), fmt::format("{:.0f}", usage.in_use.blocks),
          format_bytes(usage.allocated.bytes), fmt::format("{:.0f}", usage.allocated.blocks),
          fmt::format("{:.1f}%", 100 * share)};
}

}  // namespace

Usage total_usage(const std::vector<Stack>& stacks) {
  Usage total;
  for (const Stack& stack : stacks) total += stack.usage;
  return total;
}

std::string site_table(const std::vector<Stack>& stacks, Measure measure, size_t count) {
  using Site = std::pair<std::string, std::string>;
  std::map<Site, Usage> by_site;
  for (const Stack& stack : stacks) {
    const Frame& frame = *stack.frames[stack.site()];
    by_site[{frame.function, frame.location}] += stack.usage;
  }
  std::vector<std::pair<Site, Usage>> sites(by_site.begin(), by_site.end());
  const auto rank = [&](const auto& site) {
    return std::pair((site.second.*measure).bytes, site.second.allocated.bytes);
  };
  std::stable_sort(sites.begin(), sites.end(),
                   [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  if (sites.size() > count) {
    Usage rest;
    for (size_t i = count; i < sites.size(); ++i) rest += sites[i].second;
    const size_t others = sites.size() - count;
    sites.resize(count);
    sites.push_back({{fmt::format("({} more)", others), ""}, rest});
  }
  const Usage total = total_usage(stacks);
  sites.push_back({{"(total)", ""}, total});

  Table table("rrrrrl");
  table.add({"in use", "blocks", "allocated", "blocks", "share", "function", "location"});
  for (const auto& [site, usage] : sites) {
    auto row = usage_cells(usage, (usage.*measure).bytes / std::max((total.*measure).bytes, 1.0));
    row.insert(row.end(), {shorten(printable(site.first), kLongestFunction), site.second});
    table.add(row);
  }
  return table.render();
}

std::string describe_exactly(const Amount& amount) {
  return fmt::format("{:.0f} byte{} in {:.0f} block{}", amount.bytes, amount.bytes == 1 ? "" : "s",
                     amount.blocks, amount.blocks == 1 ? "" : "s");
}

std::string leak_listing(std::vector<Stack> stacks) {
  std::stable_sort(stacks.begin(), stacks.end(), [](const Stack& a, const Stack& b) {
    return a.usage.in_use.bytes > b.usage.in_use.bytes;
  });
  std::string text;
  for (const Stack& stack : stacks) {
    if (stack.usage.in_use.blocks == 0) continue;
    text += fmt::format("\n{}, allocated by\n", describe_exactly(stack.usage.in_use));
    // One frame of plumbing says what was called; the rest of it is noise.
    for (size_t i = std::max<size_t>(stack.site(), 1) - 1; i < stack.frames.size(); ++i) {
      const Frame& frame = *stack.frames[i];
      text += fmt::format("    {}  {}\n", shorten(printable(frame.function), 2 * kLongestFunction),
                          printable(frame.location));
      if (frame.function == "main") break;
    }
  }
  return text;
}

}  // namespace nanozone::command
