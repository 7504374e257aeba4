#pragma once

#include <string>

#include "scores.h"

namespace nanozone::bench {

std::string speed_table(const Scores& scores);
std::string memory_table(const Scores& scores);
// Which library served each allocator's malloc, and every run that went wrong.
std::string run_notes(const command::Comparison& comparison);

}  // namespace nanozone::bench
