#pragma once

#include <string>

#include "scores.h"
#include "suites.h"

namespace nanozone::bench {

// The SVG that suits the suite's subject.
std::string draw_chart(const Suite& suite, const Scores& scores);

}  // namespace nanozone::bench
