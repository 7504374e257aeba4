#include "harness/seccomp.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstddef>

#include "harness/check.h"

namespace blackbox {
namespace {

void install_filter(std::initializer_list<int> numbers, uint32_t if_listed, uint32_t otherwise) {
  constexpr size_t kMostCalls = 31;
  CHECK(numbers.size() <= kMostCalls);
  sock_filter code[2 * kMostCalls + 2];
  unsigned short length = 0;
  code[length++] = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr));
  for (int number : numbers) {
    code[length++] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<uint32_t>(number), 0, 1);
    code[length++] = BPF_STMT(BPF_RET | BPF_K, if_listed);
  }
  code[length++] = BPF_STMT(BPF_RET | BPF_K, otherwise);
  const sock_fprog program{length, code};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    skip("no seccomp filters here");
  }
}

}  // namespace

void refuse_system_call(int number, int error) {
  install_filter({number}, SECCOMP_RET_ERRNO | error, SECCOMP_RET_ALLOW);
}

void forbid_system_call(int number) {
  install_filter({number}, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
}

void allow_only_system_calls(std::initializer_list<int> numbers) {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    fail("system call %d is not on the list", info->si_syscall);
  };
  CHECK(sigaction(SIGSYS, &action, nullptr) == 0);
  install_filter(numbers, SECCOMP_RET_ALLOW, SECCOMP_RET_TRAP);
}

}  // namespace blackbox
