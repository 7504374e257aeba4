#pragma once

#include <map>
#include <string>
#include <vector>

namespace nanozone::command {

// Changes to this process's environment, for a program that it starts.
class Environment {
 public:
  void set(const std::string& name, const std::string& value) { changes_[name] = value; }

  // The first library that defines a symbol serves it. Other preloads are kept.
  void preload_first(const std::string& library);
  void preload_last(const std::string& library);

  // Replaces this process, searching PATH as a shell does. Returns errno if that fails.
  int exec(const std::vector<std::string>& command) const;

 private:
  std::string get(const std::string& name) const;
  std::string preload_entry(const std::string& library);

  std::map<std::string, std::string> changes_;
};

}  // namespace nanozone::command
