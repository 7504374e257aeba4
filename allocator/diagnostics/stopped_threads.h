#pragma once

#include <span>

#include "support/basics.h"

namespace nz::diagnostics {

// Holds the process's other threads in a signal handler, which puts their registers on their
// stacks.
class StoppedThreads {
 public:
  StoppedThreads();
  ~StoppedThreads();
  StoppedThreads(const StoppedThreads&) = delete;

  // Nothing below one of these, on its stack, is in use.
  static std::span<const std::atomic<uintptr_t>> stack_pointers();
};

}  // namespace nz::diagnostics
