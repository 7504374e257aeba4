#pragma once

#include <string>

#include "engine/comparison.h"
#include "support/files.h"

namespace nanozone::command {

// What the user asked of a comparison, whatever its jobs.
struct ComparisonRequest {
  AllocatorChoice choice;
  Plan plan;
  std::string json_path;
  std::string svg_path;

  void require_writable_outputs() const {
    if (!json_path.empty()) require_writable(json_path);
    if (!svg_path.empty()) require_writable(svg_path);
  }
};

}  // namespace nanozone::command
