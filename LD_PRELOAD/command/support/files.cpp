#include "support/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "support/error.h"

namespace nanozone::command {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_on(const char* action, const std::string& path, int error = errno) {
  fail("cannot {} {}: {}", action, path, std::strerror(error));
}

}  // namespace

void write_file(const std::string& path, std::string_view contents) {
  FILE* file = std::fopen(path.c_str(), "we");
  if (!file) fail_on("write", path);
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  if (std::fclose(file) != 0 || !written) fail_on("write", path);
}

void require_writable(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail_on("write", path, EISDIR);
  const fs::path target =
      fs::exists(path, ignored) ? fs::path(path) : fs::absolute(path).parent_path() / "";
  if (access(target.c_str(), W_OK) != 0) fail_on("write", path);
}

ScratchFile::ScratchFile() : file_(std::tmpfile(), std::fclose) {
  if (!file_) fail_on("create", "a temporary file");
  fcntl(descriptor(), F_SETFD, FD_CLOEXEC);
}

std::string ScratchFile::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor());
}

std::string ScratchFile::contents(size_t limit) const {
  const auto size = static_cast<size_t>(lseek(descriptor(), 0, SEEK_END));
  std::string text(std::min(size, limit), '\0');
  if (pread(descriptor(), text.data(), text.size(), static_cast<off_t>(size - text.size())) < 0) {
    fail_on("read", "a temporary file");
  }
  return text;
}

ScratchFolder::ScratchFolder()
    : path_(fs::absolute(fs::temp_directory_path()) / "nanozone-XXXXXX") {
  if (!mkdtemp(path_.data())) fail_on("create", path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace nanozone::command
