#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "harness/background.h"
#include "harness/blocks.h"
#include "harness/burst.h"
#include "harness/cases.h"
#include "harness/loader.h"
#include "harness/seccomp.h"

namespace blackbox {
namespace {

void use_heap_widely() {
  exercise_heap(32 * kMiB);
  free(realloc(touched_block(kHugeSize), 2 * kHugeSize));
  free(memalign(64 * kMiB, kMiB));
  opaque(mallinfo2().arena);
  malloc_trim(0);
}

void no_thread() {
  use_heap_widely();
  CHECK(process_status("Threads") == 1);
}

void no_signal_handler() {
  use_heap_widely();
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  CHECK(sigisemptyset(&blocked));
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }
}

void no_descriptor() {
  use_heap_widely();
  const size_t table_size = process_status("FDSize");
  for (size_t file = STDERR_FILENO + 1; file < table_size; ++file) {
    CHECK(fcntl(static_cast<int>(file), F_GETFD) == -1);
  }
}

// Such settings pass to the program's children, so the one check is that none is made at all.
void no_prctl() {
  restart_after([] {
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    forbid_system_call(SYS_prctl);
  });
  use_heap_widely();
}

void enter_sandbox() {
  // The second line is what the case itself and the end of a thread need.
  allow_only_system_calls({SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise,
                           SYS_futex, SYS_getrandom, SYS_sched_getaffinity,  //
                           SYS_write, SYS_exit, SYS_exit_group, SYS_rt_sigprocmask});
}

void sandboxed_main_thread() {
  enter_sandbox();
  use_heap_widely();
}

// Each thread's first call, its waits for locks and its end all come under the filter.
void sandboxed_threads() {
  mallopt(M_ARENA_MAX, 1);
  for (int generation = 0; generation < 3; ++generation) {
    std::jthread threads[8];
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        enter_sandbox();
        for (int i = 0; i < 50; ++i) burst_in_each_band();
        malloc_trim(0);
      });
    }
  }
}

// The loader ignores LD_PRELOAD in a privileged program, so this takes the static one.
void check_options(bool privileged) {
  constexpr gid_t kNoGroup = 65534;
  if (library_under_test() == nullptr) skip("the options are the library's own");
  setenv("MallocNanoZone", "0", 1);
  if (privileged && setegid(kNoGroup) != 0) skip("needs the right to change group");
  become({static_program(), "options"});
}

const Cases kCases("side-effects",
                   {
                       {"no-thread", no_thread},
                       {"no-signal-handler", no_signal_handler},
                       {"no-descriptor", no_descriptor},
                       {"no-prctl", no_prctl},
                       {"only-glibcs-system-calls", sandboxed_main_thread},
                       {"only-glibcs-system-calls-on-new-threads", sandboxed_threads},
                       {"options-act-without-at-secure", [] { check_options(false); }},
                       {"options-are-ignored-under-at-secure", [] { check_options(true); }},
                   });

}  // namespace
}  // namespace blackbox
