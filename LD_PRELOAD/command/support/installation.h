#pragma once

#include <string>

namespace nanozone::command {

// Files that were built or installed with this program. They are found relative to it, so an
// installation can be moved. Empty if missing.
std::string find_nanozone_library();
std::string find_probe_library();

}  // namespace nanozone::command
