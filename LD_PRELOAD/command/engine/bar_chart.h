#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/comparison.h"

namespace nanozone::command {

struct Bar {
  std::string allocator;
  std::optional<Estimate> value = {};  // its interval is drawn as a whisker
  std::string caption = "no result";
};

struct BarPanel {
  std::string title;
  std::vector<Bar> bars;
};

constexpr const char* kNanozoneColour = "#0b69da";

// One figure of one job, under each allocator.
BarPanel measured_panel(const std::string& title, const Comparison& comparison, size_t job,
                        Metric metric, std::string (*format)(double));

// An SVG of the panels, three to a row. Each has a scale of its own that starts at zero.
std::string draw_bar_chart(const std::string& title, const std::string& subtitle,
                           const std::vector<BarPanel>& panels);

}  // namespace nanozone::command
