// Starting and ending a process, which inherits the preloaded allocator.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

namespace nanozone::bench {
namespace {

void start(State& state, std::vector<const char*> command) {
  command.push_back(nullptr);
  char* const* arguments = const_cast<char**>(command.data());
  measure(state, 1, [&] {
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0) {
      std::abort();
    }
  });
}

}  // namespace

void add_start_workloads() {
  // The first never calls malloc; the second does.
  add("start/true", 40, [](State& s) { start(s, {"/bin/true"}); });
  add("start/shell", 40, [](State& s) { start(s, {"/bin/sh", "-c", ":"}); });
}

}  // namespace nanozone::bench
