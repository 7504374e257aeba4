// The leak report: a conservative mark from the roots, and what is left over, grouped by stack.
#pragma once

#include "diagnostics/profile.h"

namespace nz::diagnostics {

NZ_HIDDEN extern constinit SavedPath leaks_path;

// Once, at exit.
void report_leaks();

}  // namespace nz::diagnostics
