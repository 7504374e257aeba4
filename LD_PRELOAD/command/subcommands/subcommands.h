// Each returns the exit status, or throws Error.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/request.h"

namespace nanozone::command {

struct RunRequest {
  std::vector<std::string> command;
  bool stats = false;
  bool leaks = false;
  bool debug = false;
  std::optional<std::string> profile_path;
  std::optional<std::string> limit;
};
int run(const RunRequest& request);

struct CompareRequest : ComparisonRequest {
  std::vector<std::string> command;
};
int compare(const CompareRequest& request);

struct ReportRequest {
  std::vector<std::string> paths;
  std::string svg_path;
  unsigned top = 20;
  bool allocated = false;
};
int report(const ReportRequest& request);

}  // namespace nanozone::command
