#include "engine/bar_chart.h"

#include <algorithm>

#include "engine/allocators.h"
#include "support/svg.h"

namespace nanozone::command {
namespace {

constexpr size_t kColumns = 3;
constexpr double kRowHeight = 19;
constexpr double kLabelWidth = 84;
constexpr double kCaptionWidth = 72;

void draw_panel(Svg& svg, Svg::Point corner, double width, const BarPanel& panel) {
  svg.text({corner.x, corner.y + 12}, panel.title, width - 8, Svg::Style::kBold);
  double largest = 0;
  for (const Bar& bar : panel.bars) largest = std::max(largest, bar.value ? bar.value->high : 0);
  const double scale = largest > 0 ? (width - kLabelWidth - kCaptionWidth) / largest : 0;
  const double left = corner.x + kLabelWidth;
  double middle = corner.y + 11;
  for (const Bar& bar : panel.bars) {
    middle += kRowHeight;
    const bool ours = bar.allocator == kNanozone;
    const Svg::Style style = ours ? Svg::Style::kBold : Svg::Style::kPlain;
    svg.text({corner.x, middle + 4}, bar.allocator, kLabelWidth - 2, style);
    double end = left;
    if (bar.value) {
      svg.box({left, middle - 7}, bar.value->median * scale, 14, ours ? kNanozoneColour : "#b4bcc6",
              bar.allocator + ": " + bar.caption);
      end += bar.value->high * scale;
      if (bar.value->low < bar.value->high) {
        svg.line({left + bar.value->low * scale, middle}, {end, middle}, "#1f2328", 1.5);
      }
    }
    svg.text({end + 5, middle + 4}, bar.caption, corner.x + width - end - 5, style);
  }
}

}  // namespace

BarPanel measured_panel(const std::string& title, const Comparison& comparison, size_t job,
                        Metric metric, std::string (*format)(double)) {
  BarPanel panel{title, {}};
  for (size_t i = 0; i < comparison.allocators.size(); ++i) {
    Bar& bar = panel.bars.emplace_back(Bar{comparison.allocators[i].name});
    if (const Series& series = comparison.series[job][i]; series.measured()) {
      bar.value = series.estimate_of(metric);
      bar.caption = format(bar.value->median);
    }
  }
  return panel;
}

std::string draw_bar_chart(const std::string& title, const std::string& subtitle,
                           const std::vector<BarPanel>& panels) {
  Svg svg(title, subtitle);
  const double width =
      (Svg::kWidth - 2 * Svg::kMargin) / static_cast<double>(std::min(kColumns, panels.size()));
  const double height = kRowHeight * static_cast<double>(panels.front().bars.size() + 2);
  Svg::Point corner{0, Svg::kHeadingHeight - height};
  for (size_t i = 0; i < panels.size(); ++i) {
    corner = i % kColumns == 0 ? Svg::Point{Svg::kMargin, corner.y + height}
                               : Svg::Point{corner.x + width, corner.y};
    draw_panel(svg, corner, width, panels[i]);
  }
  return svg.finish(corner.y + height);
}

}  // namespace nanozone::command
