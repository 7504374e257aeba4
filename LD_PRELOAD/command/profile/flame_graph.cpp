#include <fmt/core.h>

#include <algorithm>

#include "profile/views.h"
#include "support/svg.h"
#include "support/text.h"

namespace nanozone::command {
namespace {

constexpr double kRowHeight = 17;
constexpr double kFullWidth = Svg::kWidth - 2 * Svg::kMargin;
constexpr double kNarrowestBox = 0.5;

// A function's share of the bytes at one depth.
struct Span {
  const Frame* frame;
  size_t depth;
  double start;
  double bytes;
};

// With the stacks sorted from the root, those that share a caller are neighbours.
std::vector<Span> merge_stacks(const std::vector<Stack>& stacks, Measure measure) {
  std::vector<const Stack*> sorted;
  sorted.reserve(stacks.size());
  for (const Stack& stack : stacks) sorted.push_back(&stack);
  std::sort(sorted.begin(), sorted.end(), [](const Stack* a, const Stack* b) {
    return std::lexicographical_compare(
        a->frames.rbegin(), a->frames.rend(), b->frames.rbegin(), b->frames.rend(),
        [](const auto& x, const auto& y) { return x->function < y->function; });
  });
  std::vector<Span> spans;
  std::vector<size_t> open;  // the previous stack's spans, from the root
  double position = 0;
  for (const Stack* stack : sorted) {
    const double bytes = (stack->usage.*measure).bytes;
    if (bytes == 0) continue;
    size_t depth = 0;
    for (auto frame = stack->frames.rbegin(); frame != stack->frames.rend(); ++frame, ++depth) {
      if (depth == open.size() || spans[open[depth]].frame->function != (*frame)->function) {
        open.resize(depth);
        open.push_back(spans.size());
        spans.push_back({frame->get(), depth, position, 0});
      }
      spans[open[depth]].bytes += bytes;
    }
    open.resize(depth);
    position += bytes;
  }
  return spans;
}

const char* colour_of(const Frame& frame) {
  constexpr const char* kWarm[] = {"#f9b572", "#f7a072", "#fbc97f", "#f59e8b", "#fdd888"};
  if (frame.plumbing) return "#d3d9e0";
  return kWarm[std::hash<std::string>()(frame.function) % std::size(kWarm)];
}

}  // namespace

std::string flame_graph(const std::vector<Stack>& stacks, Measure measure,
                        const std::string& title) {
  const double total = (total_usage(stacks).*measure).bytes;
  std::vector<Span> spans = merge_stacks(stacks, measure);
  std::erase_if(spans,
                [&](const Span& span) { return span.bytes / total * kFullWidth < kNarrowestBox; });
  size_t rows = 0;
  for (const Span& span : spans) rows = std::max(rows, span.depth + 1);

  Svg svg(
      title,
      fmt::format("{} {}. Width is bytes, callers are below, grey is the C or C++ library.",
                  format_bytes(total), measure == &Usage::in_use ? "in use" : "allocated in all"));
  const double bottom = Svg::kHeadingHeight + kRowHeight * static_cast<double>(rows);
  for (const Span& span : spans) {
    const Svg::Point corner{Svg::kMargin + span.start / total * kFullWidth,
                            bottom - kRowHeight * static_cast<double>(span.depth + 1)};
    const double width = span.bytes / total * kFullWidth;
    svg.box(corner, std::max(width - 0.5, kNarrowestBox), kRowHeight - 1, colour_of(*span.frame),
            fmt::format("{} ({}, {:.1f}%)", span.frame->function, format_bytes(span.bytes),
                        100 * span.bytes / total));
    svg.text({corner.x + 3, corner.y + 12}, span.frame->function, width - 5);
  }
  return svg.finish(bottom + Svg::kMargin);
}

}  // namespace nanozone::command
