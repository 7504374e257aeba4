#pragma once

#include <memory>
#include <string>
#include <vector>

#include "profile/heap_profile.h"

namespace nanozone::command {

struct Frame {
  std::string function;
  std::string location;  // FILE:LINE, or MODULE+OFFSET without debug information
  bool plumbing;         // part of the allocator or of the C or C++ library
};

struct Stack {
  Usage usage;
  std::vector<std::shared_ptr<const Frame>> frames;  // innermost first, inlined ones too; not empty

  // The index of the innermost frame in the program's own code, or 0 if there is none.
  size_t site() const;
};

// Looks the addresses up in the files that the process had mapped. Records that come to the same
// lines of source, as those of an unrolled loop do, become one stack.
std::vector<Stack> symbolize(const HeapProfile& profile);

}  // namespace nanozone::command
