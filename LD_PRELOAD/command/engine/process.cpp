#include "engine/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace nanozone::command {
namespace {

using Clock = std::chrono::steady_clock;

// Written by the child just before exec, so that the fork is not timed.
Clock::time_point& shared_start_time() {
  static void* const page = mmap(nullptr, sizeof(Clock::time_point), PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) fail("cannot map a page: {}", std::strerror(errno));
  return *static_cast<Clock::time_point*>(page);
}

[[noreturn]] void give_up(const std::string& subject, int error) {
  dprintf(STDERR_FILENO, "%s: %s\n", subject.c_str(), std::strerror(error));
  _exit(error == ENOENT ? kNotFound : kCannotExecute);
}

[[noreturn]] void become(const Launch& launch, int output, int errors) {
  dup2(errors, STDERR_FILENO);
  dup2(launch.keep_output ? output : open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  const int input = open(launch.input.c_str(), O_RDONLY | O_CLOEXEC);
  if (input < 0) give_up(launch.input, errno);
  dup2(input, STDIN_FILENO);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (!launch.huge_pages && prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) != 0) {
    give_up("PR_SET_THP_DISABLE", errno);
  }
  shared_start_time() = Clock::now();
  give_up(launch.command[0], launch.environment.exec(launch.command));
}

double to_seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

std::string describe_failure(int status, const ScratchFile& errors) {
  std::string failure = WIFEXITED(status) ? fmt::format("exit status {}", WEXITSTATUS(status))
                                          : fmt::format("signal {}, {}", WTERMSIG(status),
                                                        strsignal(WTERMSIG(status)));
  const auto lines = split(errors.contents(4096), "\r\n");
  if (!lines.empty()) failure += ": " + shorten(printable(lines.back()), 200);
  return failure;
}

}  // namespace

Outcome run_process(const Launch& launch) {
  const ScratchFile output;
  const ScratchFile errors;
  shared_start_time() = Clock::now();
  // An inherited SIG_IGN would discard the child's status.
  std::signal(SIGCHLD, SIG_DFL);
  // Not posix_spawn: its child shares this address space and would inherit this process's peak RSS.
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process: {}", std::strerror(errno));
  if (child == 0) become(launch, output.descriptor(), errors.descriptor());

  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) < 0) fail("cannot wait: {}", std::strerror(errno));
  const std::chrono::duration<double> elapsed = Clock::now() - shared_start_time();
  return {.sample = {.seconds = elapsed.count(),
                     .cpu_seconds = to_seconds(usage.ru_utime) + to_seconds(usage.ru_stime),
                     .resident_bytes = static_cast<double>(usage.ru_maxrss) * 1024},
          .failure = status == 0 ? "" : describe_failure(status, errors),
          .output = output.contents()};
}

}  // namespace nanozone::command
