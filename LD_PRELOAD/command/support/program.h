#pragma once

#include <optional>
#include <string>

namespace nanozone::command {

// The file that a shell would run for `name`. Throws, with a shell's status, if there is none.
std::string find_program(const std::string& name);

// Why the loader will not preload into this program or its interpreter, as a sentence.
std::optional<std::string> preload_obstacle(const std::string& path);

}  // namespace nanozone::command
