// Seccomp filters that stand in for sandboxes and for other kernels. A filter binds the calling
// thread and whatever it starts. Skips the case where the kernel has none.
#pragma once

#include <initializer_list>

namespace blackbox {

// The call does nothing, and fails with `error`, or reports success if that is 0.
void refuse_system_call(int number, int error);

// The call kills the process.
void forbid_system_call(int number);

// Any other call fails the case.
void allow_only_system_calls(std::initializer_list<int> numbers);

}  // namespace blackbox
