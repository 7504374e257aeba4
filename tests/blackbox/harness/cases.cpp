#include "harness/cases.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "harness/loader.h"

namespace blackbox {
namespace {

constexpr char kSlowPrefix[] = "slow/";
constexpr char kAddressLabel[] = "expecting a fault at ";
constexpr char kRestartedVariable[] = "BLACKBOX_RESTARTED";
constexpr char kCheckedVariable[] = "BLACKBOX_RUNNER";
constexpr time_t kSeconds = 40;
constexpr time_t kSlowSeconds = 240;

const Case* running_case = nullptr;

std::vector<Case>& all_cases() {
  static std::vector<Case> cases;
  return cases;
}

struct Outcome {
  bool timed_out = false;
  int status = 0;
  std::string output;
  std::string errors;
};

std::string read_and_close(int file) {
  std::string text(lseek(file, 0, SEEK_END), '\0');
  CHECK(pread(file, text.data(), text.size(), 0) == static_cast<ssize_t>(text.size()));
  close(file);
  return text;
}

[[noreturn]] void become_case(const Case& chosen) {
  become({"/proc/self/exe", "--here", chosen.name});
}

[[noreturn]] void start(const Case& chosen, const char* library, int output, int errors) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  rlimit core{};
  getrlimit(RLIMIT_CORE, &core);
  core.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &core);
  // Meson sets this, and it would change the control.
  unsetenv("MALLOC_PERTURB_");
  setenv(kCheckedVariable, "1", 1);
  for (const char* variable : {"LD_PRELOAD", kLibraryVariable}) {
    library != nullptr ? setenv(variable, library, 1) : unsetenv(variable);
  }
  become_case(chosen);
}

time_t seconds_allowed(const Case& chosen) {
  if (const char* seconds = getenv("BLACKBOX_SECONDS")) return atol(seconds);
  return chosen.name.starts_with(kSlowPrefix) ? kSlowSeconds : kSeconds;
}

Outcome run_in_process(const Case& chosen, const char* library) {
  const int output = memfd_create("output", 0);
  const int errors = memfd_create("errors", 0);
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_signal, nullptr);
  const pid_t child = fork();
  CHECK(output >= 0 && errors >= 0 && child >= 0);
  if (child == 0) {
    sigprocmask(SIG_UNBLOCK, &child_signal, nullptr);
    start(chosen, library, output, errors);
  }
  Outcome outcome;
  const timespec patience{seconds_allowed(chosen), 0};
  outcome.timed_out = TEMP_FAILURE_RETRY(sigtimedwait(&child_signal, nullptr, &patience)) < 0;
  // The whole group, since a case's own children may be what hangs.
  kill(-child, SIGKILL);
  CHECK(waitpid(child, &outcome.status, 0) == child);
  sigprocmask(SIG_UNBLOCK, &child_signal, nullptr);
  outcome.output = read_and_close(output);
  outcome.errors = read_and_close(errors);
  return outcome;
}

bool reports_fault(const Case& chosen, const Outcome& outcome) {
  if (!outcome.output.starts_with(kAddressLabel)) return false;
  const std::string address = outcome.output.substr(strlen(kAddressLabel));
  return std::any_of(chosen.faults.begin(), chosen.faults.end(), [&](const std::string& fault) {
    return outcome.errors == "nanozone: " + fault + " at " + address;
  });
}

// Empty if the case passed.
std::string complaint(const Case& chosen, const Outcome& outcome) {
  if (outcome.timed_out) return "timed out";
  const int signal = WIFSIGNALED(outcome.status) ? WTERMSIG(outcome.status) : 0;
  if (!chosen.faults.empty() && signal == SIGABRT) {
    return reports_fault(chosen, outcome) ? "" : "no one-line report of " + chosen.faults[0];
  }
  if (signal != 0) return strsignal(signal);
  if (outcome.status != 0) return "exit status " + std::to_string(WEXITSTATUS(outcome.status));
  if (!chosen.faults.empty()) return "not stopped";
  return outcome.errors.empty() ? "" : "wrote to stderr";
}

void print_comment(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    printf("#   %.*s\n", static_cast<int>(line.size()), line.data());
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
}

bool run_and_report(const Case& chosen, const char* library, size_t number) {
  fflush(stdout);
  const Outcome outcome = run_in_process(chosen, library);
  if (WIFEXITED(outcome.status) && WEXITSTATUS(outcome.status) == kSkipStatus) {
    printf("ok %zu %s # SKIP %s", number, chosen.name.c_str(), outcome.output.c_str());
    return true;
  }
  const std::string problem = complaint(chosen, outcome);
  printf("%s %zu %s\n", problem.empty() ? "ok" : "not ok", number, chosen.name.c_str());
  if (problem.empty() && !chosen.faults.empty()) return true;
  for (const std::string& text : {problem, outcome.output, outcome.errors}) print_comment(text);
  return problem.empty();
}

int run_here(std::string_view name) {
  for (const Case& candidate : all_cases()) {
    if (candidate.name != name) continue;
    if (getenv(kCheckedVariable) != nullptr) confirm_allocator();
    running_case = &candidate;
    candidate.body();
    return 0;
  }
  fail("no case is named %s", name.data());
}

bool is_selected(const Case& candidate, const std::vector<std::string_view>& prefixes) {
  if (prefixes.empty()) return !candidate.name.starts_with(kSlowPrefix);
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return candidate.name.starts_with(prefix); });
}

}  // namespace

void add_case(Case added) { all_cases().push_back(std::move(added)); }

Cases::Cases(const std::string& prefix, std::initializer_list<Case> cases) {
  for (const Case& each : cases) add_case({prefix + "/" + each.name, each.body, each.faults});
}

int run_cases(int argc, char** argv) {
  std::vector<std::string_view> arguments(argv + 1, argv + argc);
  if (argc == 3 && arguments[0] == "--here") return run_here(arguments[1]);
  if (argc == 2 && arguments[0] == "--list") {
    for (const Case& each : all_cases()) puts(each.name.c_str());
    return 0;
  }
  const char* library = nullptr;
  if (argc >= 3 && arguments[0] == "--preload") {
    library = realpath(argv[2], nullptr);
    if (library == nullptr) fail("%s: %s", argv[2], strerror(errno));
    arguments.erase(arguments.begin(), arguments.begin() + 2);
  }
  size_t count = 0;
  bool passed = true;
  for (const Case& each : all_cases()) {
    if (is_selected(each, arguments)) passed &= run_and_report(each, library, ++count);
  }
  if (count == 0) fail("no case starts with any of these prefixes");
  printf("1..%zu\n", count);
  return passed ? 0 : 1;
}

void expect_fault_at(const void* address) {
  // Not through stdio, which could allocate the block that the case has just freed.
  char line[64];
  const int length = snprintf(line, sizeof line, "%s%p\n", kAddressLabel, address);
  CHECK(write(STDOUT_FILENO, line, length) == length);
}

void restart_after(const std::function<void()>& set_up) {
  if (getenv(kRestartedVariable) != nullptr) return;
  setenv(kRestartedVariable, "1", 1);
  set_up();
  become_case(*running_case);
}

void become(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const bool from_path = command[0].find('/') == std::string::npos;
  if (errno == ENOENT && from_path) skip((command[0] + " is not installed").c_str());
  fail("%s: %s", words[0], strerror(errno));
}

}  // namespace blackbox
