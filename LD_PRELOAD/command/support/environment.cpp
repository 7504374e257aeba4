#include "support/environment.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "support/error.h"

namespace nanozone::command {
namespace {

std::string join_lists(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ':' + second;
}

}  // namespace

std::string Environment::get(const std::string& name) const {
  if (const auto change = changes_.find(name); change != changes_.end()) return change->second;
  const char* value = std::getenv(name.c_str());
  return value ? value : "";
}

// LD_PRELOAD splits at spaces and colons and has no escapes. LD_LIBRARY_PATH can hold a space.
std::string Environment::preload_entry(const std::string& library) {
  if (library.find_first_of(" :") == std::string::npos) return library;
  const std::string folder = std::filesystem::path(library).parent_path();
  std::string name = std::filesystem::path(library).filename();
  if (folder.find_first_of(":;") != std::string::npos ||
      name.find_first_of(" :") != std::string::npos) {
    fail("cannot preload {}: the loader would split its path at the space or colon", library);
  }
  set("LD_LIBRARY_PATH", join_lists(folder, get("LD_LIBRARY_PATH")));
  return name;
}

void Environment::preload_first(const std::string& library) {
  set("LD_PRELOAD", join_lists(preload_entry(library), get("LD_PRELOAD")));
}

void Environment::preload_last(const std::string& library) {
  set("LD_PRELOAD", join_lists(get("LD_PRELOAD"), preload_entry(library)));
}

int Environment::exec(const std::vector<std::string>& command) const {
  for (const auto& [name, value] : changes_) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  return errno;
}

}  // namespace nanozone::command
