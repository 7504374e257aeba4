#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace nanozone::command {

void write_file(const std::string& path, std::string_view contents);

// Lets a long job fail at its start instead of losing its result. Changes nothing.
void require_writable(const std::string& path);

// A file with no name, so that nothing is left behind however this process ends.
class ScratchFile {
 public:
  ScratchFile();
  int descriptor() const { return fileno(file_.get()); }
  // Other processes can open it under this name while this object lives.
  std::string path() const;
  // At most the last `limit` bytes.
  std::string contents(size_t limit = std::string::npos) const;

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

// A private folder that goes, with its contents, when this object does.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace nanozone::command
