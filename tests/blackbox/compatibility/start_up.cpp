#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <cstdio>
#include <cstdlib>
#include <latch>
#include <thread>

#include "harness/cases.h"
#include "harness/loader.h"

namespace blackbox {
namespace {

std::function<void()> early(const char* step) {
  return [step] { become({built_file("bare"), step, "early"}); };
}

std::function<void()> in_main(const char* step) {
  return [step] { become({built_file("bare"), step}); };
}

void beside_wrappers(bool wrappers_first) {
  const std::string wrappers = built_file("wrappers.so");
  const std::string library = library_under_test() != nullptr ? library_under_test() : "";
  const std::string both = wrappers_first ? wrappers + ":" + library : library + ":" + wrappers;
  restart_after([&] { setenv("LD_PRELOAD", both.c_str(), 1); });
  Dl_info info{};
  CHECK(dladdr(find_symbol(RTLD_DEFAULT, "madvise"), &info) != 0 && info.dli_fname == wrappers);
  exercise_heap(32 * kMiB);
  free(realloc(touched_block(kHugeSize), 2 * kHugeSize));
  become({built_file("bare"), "racing-threads"});
}

// Streams are flushed after every handler and destructor has run.
void usable_to_the_end() {
  static void* block = touched_block(100);
  cookie_io_functions_t functions{};
  functions.write = [](void*, const char*, size_t) -> ssize_t {
    free(block);
    exercise_heap();
    _exit(0);
  };
  fputc('x', fopencookie(nullptr, "w", functions));
  exit(1);
}

void exit_beside_busy_threads() {
  for (int i = 0; i < 20; ++i) {
    run_in_child([] {
      static std::latch started(2);
      const auto work = [] {
        started.count_down();
        while (true) exercise_heap(16 * kKiB);
      };
      std::thread(work).detach();
      std::thread(work).detach();
      started.wait();
      exit(0);
    });
  }
}

// Here glibc serves the program, and the library is opened beside it.
void open_use_and_close() {
  const std::string path = library_under_test() != nullptr ? library_under_test() : LIBC_SO;
  constexpr char kPathVariable[] = "BLACKBOX_OPENED";
  restart_after([&] {
    setenv(kPathVariable, path.c_str(), 1);
    unsetenv("LD_PRELOAD");
    unsetenv(kLibraryVariable);
  });
  void* library = open_library(getenv(kPathVariable), RTLD_LOCAL);
  auto* const take = find_function<void*(size_t)>(library, "malloc");
  auto* const give = find_function<void(void*)>(library, "free");
  void* block = take(100);
  fill(block, 100, 1);
  std::latch used(1);
  std::latch closed(1);
  std::thread user([&] {
    for (size_t size : kSizes) give(take(size));
    used.count_down();
    closed.wait();
  });
  used.wait();
  CHECK(dlclose(library) == 0);
  closed.count_down();
  user.join();
  run_in_child(touch_each_band);
  CHECK(is_filled(block, 100, 1));
  give(block);
}

const Cases kCases("start-up", {
                                   {"before-any-constructor", early("allocate")},
                                   {"inside-atexit-early", early("atexit")},
                                   {"inside-atexit", in_main("atexit")},
                                   {"inside-atfork-early", early("atfork")},
                                   {"inside-atfork", in_main("atfork")},
                                   {"inside-setspecific-early", early("setspecific")},
                                   {"inside-setspecific", in_main("setspecific")},
                                   {"no-keys-left", early("no-keys")},
                                   {"threads-before-any-constructor", early("racing-threads")},
                                   {"wrappers-preloaded-before", [] { beside_wrappers(true); }},
                                   {"wrappers-preloaded-after", [] { beside_wrappers(false); }},
                                   {"without-proc-or-sys", early("no-files")},
                                   {"usable-to-the-end", usable_to_the_end},
                                   {"exit-beside-busy-threads", exit_beside_busy_threads},
                                   {"dlopen-and-dlclose", open_use_and_close},
                               });

}  // namespace
}  // namespace blackbox
