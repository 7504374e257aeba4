#include "charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/bar_chart.h"
#include "support/svg.h"
#include "support/text.h"

namespace nanozone::bench {
namespace {

using namespace command;

// Of one kind, or with none of the mean.
BarPanel speed_panel(const Scores& scores, const std::string& kind) {
  BarPanel panel{kind.empty() ? "geometric mean" : kind, {}};
  for (size_t i = 0; i < scores.comparison.allocators.size(); ++i) {
    Bar& bar = panel.bars.emplace_back(Bar{scores.name(i)});
    if (const auto speed = scores.mean_ratio(scores.baseline, i, &Sample::seconds, kind)) {
      bar.value = Estimate{*speed, *speed, *speed, false};
      bar.caption = fmt::format("{:.2f}x", *speed);
    }
  }
  return panel;
}

std::string speed_chart(const std::string& title, const Scores& scores) {
  std::vector<BarPanel> panels = {speed_panel(scores, "")};
  for (const auto& kind : scores.kinds()) panels.push_back(speed_panel(scores, kind.name));
  return draw_bar_chart(
      title, fmt::format("Speed against {}. Higher is better.", scores.name(scores.baseline)),
      panels);
}

std::string memory_chart(const std::string& title, const Comparison& comparison) {
  std::vector<BarPanel> panels;
  for (size_t job = 0; job < comparison.jobs.size(); ++job) {
    panels.push_back(measured_panel(comparison.jobs[job].name, comparison, job,
                                    &Sample::resident_bytes, format_bytes));
  }
  return draw_bar_chart(title, "Resident memory. Lower is better.", panels);
}

// Time per operation over each kind's cases, with one logarithmic scale for all panels.
class SweepChart {
 public:
  SweepChart(const std::string& title, const Scores& scores)
      : scores_(scores),
        svg_(title, "Time per operation, on logarithmic scales. Lower is better.") {
    for (size_t job = 0; job < scores.comparison.jobs.size(); ++job) {
      for (size_t i = 0; i < scores.comparison.allocators.size(); ++i) {
        if (const auto exponent = time_exponent(job, i)) {
          lowest_ = std::min(lowest_, static_cast<int>(std::floor(*exponent)));
          highest_ = std::max(highest_, static_cast<int>(std::ceil(*exponent)));
        }
      }
    }
  }

  std::string draw() {
    draw_legend();
    const auto kinds = scores_.kinds();
    Svg::Point corner{};
    for (size_t i = 0; i < kinds.size(); ++i) {
      const size_t row = i / 2;
      corner = {Svg::kMargin + kPanelWidth * static_cast<double>(i % 2),
                Svg::kHeadingHeight + 30 + kPanelHeight * static_cast<double>(row)};
      draw_panel(corner, kinds[i]);
    }
    return svg_.finish(corner.y + kPanelHeight);
  }

 private:
  static constexpr double kPanelWidth = (Svg::kWidth - 2 * Svg::kMargin) / 2;
  static constexpr double kPanelHeight = 240;
  static constexpr double kAxisWidth = 58;
  static constexpr double kPlotWidth = kPanelWidth - kAxisWidth - 24;
  static constexpr double kPlotHeight = kPanelHeight - 64;

  std::optional<double> time_exponent(size_t job, size_t allocator) const {
    const Series& series = scores_.comparison.series[job][allocator];
    if (!series.measured()) return std::nullopt;
    return std::log10(series.estimate_of(&Sample::seconds).median);
  }

  void draw_segment(Svg::Point from, Svg::Point to, size_t allocator) {
    constexpr const char* kColours[] = {"#6e7781", "#1f2328", "#d1242f", "#1a7f37",
                                        "#bf8700", "#8250df", "#e85aad", "#1b9aaa"};
    const bool ours = allocator == scores_.subject;
    svg_.line(from, to, ours ? kNanozoneColour : kColours[allocator % std::size(kColours)],
              ours ? 3 : 1.2);
  }

  void draw_legend() {
    const size_t count = scores_.comparison.allocators.size();
    const double width = 2 * kPanelWidth / static_cast<double>(std::max<size_t>(count, 7));
    for (size_t i = 0; i < count; ++i) {
      const Svg::Point at{Svg::kMargin + width * static_cast<double>(i), Svg::kHeadingHeight + 6};
      draw_segment(at, {at.x + 20, at.y}, i);
      svg_.text({at.x + 26, at.y + 4}, scores_.name(i), width - 28);
    }
  }

  void draw_panel(Svg::Point corner, const Scores::Kind& kind) {
    const size_t count = kind.jobs.size();
    const auto place = [&](size_t index, double exponent) {
      return Svg::Point{corner.x + kAxisWidth +
                            kPlotWidth * static_cast<double>(index) /
                                static_cast<double>(std::max<size_t>(count - 1, 1)),
                        corner.y + 24 + kPlotHeight * (highest_ - exponent) / (highest_ - lowest_)};
    };
    svg_.text({corner.x + kAxisWidth, corner.y + 12}, kind.name, kPlotWidth, Svg::Style::kBold);
    for (int exponent = lowest_; exponent <= highest_; ++exponent) {
      const Svg::Point left = place(0, exponent);
      svg_.line(left, {left.x + kPlotWidth, left.y}, "#e4e8ec");
      svg_.text({left.x - 6, left.y + 4}, format_seconds(std::pow(10, exponent)), kAxisWidth,
                Svg::Style::kFaint, Svg::Anchor::kEnd);
    }
    for (size_t index = 0; index < count; index += (count + 10) / 11) {
      const std::string& name = scores_.comparison.jobs[kind.jobs[index]].name;
      const Svg::Point at = place(index, lowest_);
      svg_.text({at.x, at.y + 16}, name.substr(name.find('/') + 1), kAxisWidth, Svg::Style::kFaint,
                Svg::Anchor::kMiddle);
    }
    for (size_t allocator = 0; allocator < scores_.comparison.allocators.size(); ++allocator) {
      std::optional<Svg::Point> previous;
      for (size_t index = 0; index < count; ++index) {
        const auto exponent = time_exponent(kind.jobs[index], allocator);
        const auto point = exponent ? std::optional(place(index, *exponent)) : std::nullopt;
        if (point) draw_segment(previous.value_or(*point), *point, allocator);
        previous = point;
      }
    }
  }

  const Scores& scores_;
  Svg svg_;
  // Powers of ten of a second.
  int lowest_ = -8;
  int highest_ = -7;
};

}  // namespace

std::string draw_chart(const Suite& suite, const Scores& scores) {
  const Plan& plan = scores.comparison.plan;
  const std::string title = fmt::format("{}: {}{}{}", suite.name, suite.description,
                                        plan.cold_memory ? ", cold memory" : "",
                                        plan.huge_pages ? "" : ", no huge pages");
  if (suite.subject == Subject::kMemory) return memory_chart(title, scores.comparison);
  if (suite.subject == Subject::kTimeAcrossScales) return SweepChart(title, scores).draw();
  return speed_chart(title, scores);
}

}  // namespace nanozone::bench
