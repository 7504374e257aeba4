// Text output that does not allocate.
#pragma once

#include <climits>
#include <cstdarg>
#include <span>

#include "support/basics.h"

namespace nz {

// Buffers text for a descriptor, by default the one for reports.
class Writer {
 public:
  // A shared file gets up to a mebibyte in one write, so that other processes cannot cut into it.
  enum class File : uint8_t { kPrivate, kShared };

  Writer();
  explicit Writer(int descriptor, File file = File::kPrivate)
      : descriptor_(descriptor), file_(file) {}
  ~Writer();
  Writer(const Writer&) = delete;

  [[gnu::format(printf, 2, 3)]] void print(const char* format, ...);
  void print_list(const char* format, va_list arguments);
  void write(const char* text, size_t length);
  // Escaped, for JSON and for a terminal alike. Bytes that are not UTF-8 become '?'.
  void write_quoted(const char* text);
  // Returns 0, or the error number of the first write that failed.
  int flush();

 private:
  static constexpr size_t kShortText = KiB;
  static constexpr size_t kLongText = MiB;

  void move_to_mapping();
  void send(const char* text, size_t length);

  int descriptor_;
  File file_;
  int error_ = 0;
  size_t length_ = 0;
  char short_buffer_[kShortText];
  std::span<char> buffer_{short_buffer_};
};

// A path as it was meant at start-up: programs change their folder and overwrite their environment.
struct SavedPath {
  void save(const char* path);
  bool is_set() const { return text != nullptr; }

  char* text = nullptr;
};

// Sends reports to a file from now on, instead of stderr.
void redirect_reports(const char* path);
// Keeps a copy of stderr, for reports made after the program has closed it on its way out.
void keep_reports_open();
// In a forked child, which may become a daemon that must not hold its parent's pipe open.
void drop_copy_of_stderr();

// One line, prefixed with the library's name.
[[gnu::format(printf, 1, 2)]] void warn(const char* format, ...);

// The caller holds no lock, so that a SIGABRT handler may allocate.
[[noreturn, gnu::cold]] void abort_on(const char* fault, const void* address);

namespace fault {
constexpr char kDoubleFree[] = "double free";
constexpr char kInvalidFree[] = "invalid free";
constexpr char kReallocOfFreed[] = "realloc of a freed block";
constexpr char kInvalidRealloc[] = "invalid realloc";
constexpr char kWriteAfterFree[] = "write after free";
}  // namespace fault

}  // namespace nz
