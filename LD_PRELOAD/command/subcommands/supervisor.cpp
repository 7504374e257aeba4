#include "subcommands/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "support/error.h"

namespace nanozone::command {
namespace {

// What a terminal or the child sends reaches the whole process group, and must not arrive twice. A
// hangup reaches only the session's leader, and an alarm only the process that inherited the timer.
bool needs_passing_on(const siginfo_t& signal, pid_t child) {
  if (signal.si_code != SI_KERNEL) return signal.si_pid != child;
  return signal.si_signo == SIGALRM || (signal.si_signo == SIGHUP && getsid(0) == getpid());
}

}  // namespace

Ending supervise(const std::function<void()>& start) {
  sigset_t passed;
  sigset_t original;
  sigfillset(&passed);
  // The shell has to see this process stop with its job.
  for (const int stop : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&passed, stop);
  sigprocmask(SIG_BLOCK, &passed, &original);
  const auto original_child_handler = std::signal(SIGCHLD, SIG_DFL);

  const pid_t child = fork();
  if (child < 0) fail("cannot start a process: {}", std::strerror(errno));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, original_child_handler);
    sigprocmask(SIG_SETMASK, &original, nullptr);
    start();
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal;
    if (sigwaitinfo(&passed, &signal) > 0 && signal.si_signo != SIGCHLD &&
        needs_passing_on(signal, child)) {
      kill(child, signal.si_signo);
    }
  }
  sigprocmask(SIG_SETMASK, &original, nullptr);
  return {child, status};
}

int end_like(const Ending& child) {
  if (WIFEXITED(child.wait_status)) return WEXITSTATUS(child.wait_status);
  const int signal = WTERMSIG(child.wait_status);
  // A core dump of this process would replace the program's.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  return 128 + signal;
}

}  // namespace nanozone::command
