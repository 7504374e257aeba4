#include "diagnostics/stopped_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "os/kernel.h"
#include "os/process.h"

namespace nz::diagnostics {
namespace {

// glibc's SIGSETXID, which it lets no thread block. It has a handler from the first thread on.
constexpr int kSignal = __SIGRTMIN + 1;

// The kernel's layout, on x86-64 and aarch64.
struct Action {
  void (*handler)(int);
  uint64_t rest[3];
};

constinit std::atomic<uint32_t> holding{0};
constinit std::atomic<size_t> stopped{0};
constinit std::atomic<uintptr_t> stack_pointer_of[1024];

void set_action(const Action* action, Action* previous) {
  os::system_call(SYS_rt_sigaction, kSignal, address_of(action), address_of(previous), 8);
}

void hold(int /*signal*/) {
  const size_t index = stopped.fetch_add(1);
  if (index < std::size(stack_pointer_of))
    stack_pointer_of[index] = address_of(__builtin_frame_address(0));
  while (holding != 0) os::wait(holding, 1);
  os::wake_one(holding);
}

size_t signal_other_threads() {
  const int tasks = os::open_file("/proc/self/task", O_RDONLY | O_DIRECTORY);
  if (tasks < 0) return 0;
  size_t signalled = 0;
  alignas(dirent64) char entries[1024];
  for (long bytes = 0; (bytes = getdents64(tasks, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < bytes;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries + at);
      const long thread = strtol(entry->d_name, nullptr, 10);
      at += entry->d_reclen;
      if (thread == 0 || thread == gettid()) continue;
      signalled += os::system_call(SYS_tgkill, getpid(), thread, kSignal) == 0;
    }
  }
  os::close_file(tasks);
  return signalled;
}

}  // namespace

StoppedThreads::StoppedThreads() {
  Action action{};
  set_action(nullptr, &action);
  if (action.handler == SIG_DFL || action.handler == SIG_IGN) return;
  action.handler = hold;
  holding = 1;
  set_action(&action, nullptr);
  const size_t signalled = signal_other_threads();
  // A thread that is ending never answers.
  constexpr timespec kPause{0, 1'000'000};
  for (int waits = 0; waits < 1000 && stopped < signalled; ++waits) nanosleep(&kPause, nullptr);
}

// Our handler stays, since glibc's would take a late signal for one of its own. The process is
// about to end.
StoppedThreads::~StoppedThreads() {
  holding = 0;
  os::wake_one(holding);
}

std::span<const std::atomic<uintptr_t>> StoppedThreads::stack_pointers() {
  return {stack_pointer_of, std::min(stopped.load(), std::size(stack_pointer_of))};
}

}  // namespace nz::diagnostics
