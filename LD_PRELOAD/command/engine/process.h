#pragma once

#include <string>
#include <vector>

#include "support/environment.h"

namespace nanozone::command {

struct Sample {
  double seconds = 0;
  double cpu_seconds = 0;     // user and system, with the children that it waited for
  double resident_bytes = 0;  // the peak of the largest of those processes
};

struct Launch {
  std::vector<std::string> command;
  Environment environment = {};
  std::string input = "/dev/null";
  bool keep_output = true;
  bool huge_pages = true;
};

struct Outcome {
  Sample sample;
  std::string failure;  // empty after exit status 0
  std::string output;
};

// Runs the command to its end and measures it.
Outcome run_process(const Launch& launch);

}  // namespace nanozone::command
