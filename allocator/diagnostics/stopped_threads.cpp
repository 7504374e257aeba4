#include "diagnostics/stopped_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "diagnostics/scratch_array.h"
#include "os/kernel.h"
#include "os/process.h"

namespace nz::diagnostics {
namespace {

// glibc's SIGSETXID, which it lets no thread block. It has a handler from the first thread on.
constexpr int kSignal = __SIGRTMIN + 1;

// The kernel's layout, on x86-64 and aarch64.
struct Action {
  void (*handler)(int, siginfo_t*, void*);
  uint64_t rest[3];
};

constinit std::atomic<uint32_t> holding{0};
constinit std::atomic<size_t> arrived{0};
constinit std::atomic<size_t> stopped{0};
NZ_TABLE constinit std::atomic<StackPointer> stack_pointer_of[1024];

void set_action(const Action* action, Action* previous) {
  os::system_call(SYS_rt_sigaction, kSignal, address_of(action), address_of(previous), 8);
}

// Whichever register holds a system call's result. A wrong yes only delays the thread.
bool was_woken_by_signal(const ucontext_t& context) {
  const auto* words = reinterpret_cast<const long*>(&context.uc_mcontext);
  constexpr size_t kRegisters = 16;
  return std::find(words, words + kRegisters, -EINTR) != words + kRegisters;
}

void hold(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const size_t index = arrived.fetch_add(1);
  if (index < std::size(stack_pointer_of))
    stack_pointer_of[index] = StackPointer::at(__builtin_frame_address(0));
  ++stopped;
  while (holding != 0) os::wait(holding, 1);
  os::wake_one(holding);
  // It would have slept on until the process ended, and may take EINTR for an error.
  constexpr timespec kUntilExit{10, 0};
  if (was_woken_by_signal(*static_cast<ucontext_t*>(context))) {
    os::system_call(SYS_nanosleep, address_of(&kUntilExit));
  }
}

// Signals the threads that `seen` lacks, and adds them. Returns how many.
size_t signal_new_threads(ScratchArray<long>& seen) {
  std::ranges::sort(seen);
  const size_t known = seen.size();
  const int tasks = os::open_file("/proc/self/task", O_RDONLY | O_DIRECTORY);
  if (tasks < 0) return 0;
  size_t signalled = 0;
  alignas(dirent64) char entries[1024];
  for (long bytes = 0; (bytes = getdents64(tasks, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < bytes;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries + at);
      const long thread = strtol(entry->d_name, nullptr, 10);
      at += entry->d_reclen;
      if (thread == 0 || thread == gettid() ||
          std::binary_search(seen.begin(), seen.begin() + known, thread))
        continue;
      seen.push_back(thread);
      signalled += os::system_call(SYS_tgkill, getpid(), thread, kSignal) == 0;
    }
  }
  os::close_file(tasks);
  return signalled;
}

}  // namespace

StackPointer StackPointer::at(const void* frame) {
  stack_t signal_stack{};
  os::system_call(SYS_sigaltstack, 0, address_of(&signal_stack));
  return {address_of(frame), (signal_stack.ss_flags & SS_ONSTACK) != 0};
}

StoppedThreads::StoppedThreads() {
  Action action{};
  set_action(nullptr, &action);
  if (reinterpret_cast<uintptr_t>(action.handler) <= reinterpret_cast<uintptr_t>(SIG_IGN)) return;
  action.handler = hold;
  holding = 1;
  set_action(&action, nullptr);
  ScratchArray<long> seen;
  size_t signalled = 0;
  // Until the list stands still, since a thread may start another before it stops. One that is
  // ending never answers, hence the bound.
  constexpr timespec kPause{0, 1'000'000};
  for (int waits = 0; waits < 1000 && seen.is_complete(); ++waits) {
    const bool all_stopped = stopped >= signalled;
    const size_t more = signal_new_threads(seen);
    if (all_stopped && more == 0) break;
    signalled += more;
    nanosleep(&kPause, nullptr);
  }
}

// Our handler stays, since glibc's would take a late signal for one of its own. The process is
// about to end.
StoppedThreads::~StoppedThreads() {
  holding = 0;
  os::wake_one(holding);
}

std::span<const std::atomic<StackPointer>> StoppedThreads::stack_pointers() {
  return {stack_pointer_of, std::min(arrived.load(), std::size(stack_pointer_of))};
}

}  // namespace nz::diagnostics
