#include "support/program.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "support/elf_file.h"
#include "support/error.h"
#include "support/text.h"

namespace nanozone::command {
namespace {

// The kernel's limits on "#!" lines.
constexpr int kMostInterpreters = 4;
constexpr int kLongestFirstLine = 256;

int execute_error(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return errno;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  return access(path.c_str(), X_OK) == 0 ? 0 : errno;
}

std::optional<std::string> interpreter_of(const std::string& path) {
  char line[kLongestFirstLine] = {};
  std::ifstream(path).get(line, sizeof line);
  if (!std::string_view(line).starts_with("#!")) return std::nullopt;
  const auto words = split(line + 2, " \t");
  if (words.empty()) return std::nullopt;
  return words.front();
}

// The loader ignores LD_PRELOAD in a program that gains privileges as it starts.
const char* privilege_gained(const std::string& path) {
  struct stat file {};
  struct statvfs mount {};
  if (stat(path.c_str(), &file) != 0 || statvfs(path.c_str(), &mount) != 0) return nullptr;
  if ((mount.f_flag & ST_NOSUID) || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) return nullptr;
  if ((file.st_mode & S_ISUID) && file.st_uid != getuid()) return "is setuid";
  if ((file.st_mode & S_ISGID) && (file.st_mode & S_IXGRP) && file.st_gid != getgid()) {
    return "is setgid";
  }
  if (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0) {
    return "has file capabilities";
  }
  return nullptr;
}

}  // namespace

std::string find_program(const std::string& name) {
  int error = ENOENT;
  if (name.find('/') != std::string::npos) {
    error = execute_error(name);
    if (error == 0) return name;
  } else if (!name.empty()) {
    const char* search_path = std::getenv("PATH");
    std::istringstream folders(std::string(search_path ? search_path : "/bin:/usr/bin") + ':');
    for (std::string folder; std::getline(folders, folder, ':');) {
      std::string path = (folder.empty() ? "." : folder) + '/' + name;
      const int result = execute_error(path);
      if (result == 0) return path;
      if (result == EACCES && access(path.c_str(), F_OK) == 0) error = result;
    }
  }
  if (error == ENOENT) throw Error(fmt::format("{}: command not found", name), kNotFound);
  throw Error(fmt::format("cannot run {}: {}", name, std::strerror(error)), kCannotExecute);
}

std::optional<std::string> preload_obstacle(const std::string& path) {
  std::string program = path;
  for (int depth = 0; depth < kMostInterpreters; ++depth) {
    const auto interpreter = interpreter_of(program);
    if (!interpreter) break;
    if (const int error = execute_error(*interpreter)) {
      throw Error(fmt::format("cannot run {}: its interpreter '{}': {}", program, *interpreter,
                              std::strerror(error)),
                  error == ENOENT ? kNotFound : kCannotExecute);
    }
    program = *interpreter;
  }
  const auto traits = inspect_elf(program);
  const char* reason = privilege_gained(program);
  if (traits && !traits->dynamic) reason = "is statically linked";
  if (traits && !traits->native) reason = "is built for another architecture";
  if (!reason) return std::nullopt;
  return fmt::format("{} {}, so nothing can be preloaded into it", program, reason);
}

}  // namespace nanozone::command
