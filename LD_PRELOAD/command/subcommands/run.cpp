#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "profile/views.h"
#include "subcommands/subcommands.h"
#include "subcommands/supervisor.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/program.h"
#include "support/text.h"

namespace nanozone::command {
namespace {

namespace fs = std::filesystem;

Environment environment_for(const RunRequest& request) {
  const std::string library = find_nanozone_library();
  if (library.empty()) fail("libnanozone is missing from this installation");
  Environment environment;
  environment.preload_first(library);
  if (request.stats) environment.set("MallocStats", "1");
  if (request.debug) {
    environment.set("MallocScribble", "1");
    environment.set("MallocGuardEdges", "1");
  }
  if (request.limit) {
    // Checked here: the allocator would only warn, and run the program without a limit.
    const auto bytes = parse_size(*request.limit);
    if (!bytes) fail("--limit takes a size such as 512M or 2GiB, not '{}'", *request.limit);
    environment.set("MallocLimit", std::to_string(*bytes));
  }
  if (request.profile_path) {
    if (!fs::path(*request.profile_path).has_filename()) fail("--profile needs a file name");
    require_writable(*request.profile_path + ".PID");
    // Absolute, since the program may change its directory.
    environment.set("MallocProfile", fs::absolute(*request.profile_path));
  }
  return environment;
}

[[noreturn]] void become(const std::vector<std::string>& command, const Environment& environment) {
  const int error = environment.exec(command);
  // The file was there a moment ago, so ENOENT is about the loader that it names.
  warn("cannot run {}: {}", command[0],
       error == ENOENT ? "its dynamic loader is missing" : std::strerror(error));
  _exit(kCannotExecute);
}

// Returns whether there were any.
bool print_leaks(const std::string& path) {
  const HeapProfile profile = read_heap_profile(path);
  const std::vector<Stack> stacks = symbolize(profile);
  const Amount leaked = total_usage(stacks).in_use;
  if (leaked.blocks == 0) return false;
  warn("process {} leaked {}", path.substr(path.rfind('.') + 1), describe_exactly(leaked));
  std::fprintf(stderr, "%s\n", leak_listing(stacks).c_str());
  return true;
}

void print_all_leaks(const std::string& prefix, const Ending& program) {
  size_t clean = 0;
  for (const std::string& path : find_process_files(prefix)) {
    try {
      clean += !print_leaks(path);
    } catch (const Error& error) {
      warn("{}", error.what());
    }
  }
  if (clean > 0) warn("no leaks in {} process{}", clean, clean == 1 ? "" : "es");
  if (!fs::exists(fmt::format("{}.{}", prefix, program.pid))) {
    warn("process {} was not checked for leaks: {}", program.pid,
         WIFSIGNALED(program.wait_status) ? "a signal ended it"
                                          : "it did not call exit, or did not run on nanozone");
  }
}

Ending run_and_report_leaks(const std::vector<std::string>& command, Environment environment) {
  const ScratchFolder folder;
  const std::string prefix = folder.path() + "/leaks";
  environment.set("MallocLeaks", "1");
  environment.set("MallocLeaksFile", prefix);
  const Ending program = supervise([&] { become(command, environment); });
  // The status stays the program's, even if nobody is reading any more.
  std::signal(SIGPIPE, SIG_IGN);
  print_all_leaks(prefix, program);
  return program;
}

}  // namespace

int run(const RunRequest& request) {
  const Environment environment = environment_for(request);
  if (const auto obstacle = preload_obstacle(find_program(request.command[0]))) {
    warn("{}; running it as it is", *obstacle);
  }
  // Unless there is work to do afterwards, the program takes over this process, and so its signals.
  if (!request.leaks) become(request.command, environment);
  return end_like(run_and_report_leaks(request.command, environment));
}

}  // namespace nanozone::command
