#pragma once

#include <span>

#include "support/basics.h"

namespace nz::diagnostics {

// Nothing below one of these, on its stack, is in use. But a signal stack may lie inside a thread's
// own, above frames that are.
struct StackPointer {
  // `frame` is one of the calling thread's.
  static StackPointer at(const void* frame);

  uintptr_t address : 63;
  uintptr_t on_signal_stack : 1;
};

// Holds the process's other threads in a signal handler, which puts their registers on their
// stacks.
class StoppedThreads {
 public:
  StoppedThreads();
  ~StoppedThreads();
  StoppedThreads(const StoppedThreads&) = delete;

  static std::span<const std::atomic<StackPointer>> stack_pointers();
};

}  // namespace nz::diagnostics
