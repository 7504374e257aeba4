#pragma once

#include <optional>
#include <string>

namespace nanozone::command {

struct ElfTraits {
  bool native;   // of the same processor and word size as this command
  bool shared;   // a shared library or a position-independent program
  bool dynamic;  // starts through the dynamic loader, or is the loader
};

// Nothing if the file is not ELF or cannot be read.
std::optional<ElfTraits> inspect_elf(const std::string& path);

}  // namespace nanozone::command
