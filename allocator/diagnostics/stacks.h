// Allocation stacks: captured from the unwind tables, so frame pointers are not needed.
#pragma once

#include <span>

#include "support/report.h"

namespace nz::diagnostics {

// Always false when the allocator is linked into the program, and cannot be told from it.
bool is_in_own_library(uintptr_t address);

// Return addresses, innermost first.
using Frames = std::span<const uintptr_t>;

// Stacks are empty until then: a static program's libc allocates before its unwinder can run.
void allow_unwinding();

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
