// Allocation stacks: captured from the unwind tables, so frame pointers are not needed.
#pragma once

#include <span>

#include "support/report.h"

namespace nz::diagnostics {

// Return addresses, innermost first.
using Frames = std::span<const uintptr_t>;

class CapturedStack {
 public:
  // Starts at the caller of the library.
  CapturedStack();
  Frames frames() const { return {frames_, depth_}; }

 private:
  uintptr_t frames_[64];
  size_t depth_ = 0;
};

// A line for each frame, with what the dynamic linker knows of it. Takes that linker's lock.
void write_frames(Writer& out, Frames frames);

}  // namespace nz::diagnostics
