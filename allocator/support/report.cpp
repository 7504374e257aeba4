#include "support/report.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "os/memory.h"
#include "os/process.h"

namespace nz {
namespace {

// A descriptor of ours, which the program may close and then reuse for its own data.
class KeptFile {
 public:
  void keep(int descriptor) {
    identity_ = identity_of(descriptor);
    descriptor_ = descriptor;
  }
  // Negative if there is none, or it is no longer ours.
  int descriptor() const {
    const int descriptor = descriptor_;
    return descriptor >= 0 && identity_of(descriptor) == identity_ ? descriptor : -1;
  }

 private:
  static uint64_t identity_of(int descriptor) {
    const int saved_errno = errno;
    struct stat status {};
    fstat(descriptor, &status);
    errno = saved_errno;
    return status.st_ino ^ std::rotl(uint64_t{status.st_dev}, 40);
  }

  Relaxed<int> descriptor_ = -1;
  Relaxed<uint64_t> identity_;
};

constinit KeptFile report_file;
constinit SavedPath log_path;

// Returns the descriptor or -errno.
int open_log() {
  const int opened = os::open_file(log_path.text, O_WRONLY | O_CREAT | O_APPEND);
  if (opened < 0) return opened;
  const int copy = os::duplicate_file(opened);
  if (copy >= 0) os::close_file(opened);
  report_file.keep(copy >= 0 ? copy : opened);
  return copy >= 0 ? copy : opened;
}

int report_descriptor() {
  int descriptor = report_file.descriptor();
  if (descriptor < 0 && log_path.is_set()) descriptor = open_log();
  return descriptor >= 0 ? descriptor : STDERR_FILENO;
}

// The length of the UTF-8 sequence that starts here, or 0 if it is ill-formed.
size_t utf8_length(const char* text) {
  const auto lead = static_cast<uint8_t>(*text);
  const size_t length = std::countl_one(lead);
  if (length == 0) return 1;
  if (length == 1 || length > 4) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr uint32_t kLeast[] = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kLeast[length - 2] && code <= 0x10ffff && !surrogate ? length : 0;
}

}  // namespace

Writer::Writer() : Writer(report_descriptor(), File::kShared) {}

Writer::~Writer() {
  flush();
  if (buffer_.size() == kLongText) os::unmap({address_of(buffer_.data()), kLongText});
}

void Writer::print(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_list(format, arguments);
  va_end(arguments);
}

void Writer::print_list(const char* format, va_list arguments) {
  char text[kShortText];
  va_list again;
  va_copy(again, arguments);
  const size_t length = std::max(vsnprintf(text, sizeof text, format, arguments), 0);
  const size_t bytes = align_up(length + 1, os::page_size());
  if (char* longer = length < sizeof text ? nullptr : pointer_to<char>(os::map(bytes))) {
    vsnprintf(longer, bytes, format, again);
    write(longer, length);
    os::unmap({address_of(longer), bytes});
  } else {
    write(text, std::min(length, sizeof text - 1));
  }
  va_end(again);
}

void Writer::write_quoted(const char* text) {
  write("\"", 1);
  while (*text != '\0') {
    const auto byte = static_cast<uint8_t>(*text);
    const size_t length = utf8_length(text);
    if (byte < 0x20 || byte == 0x7f || byte == '"' || byte == '\\') {
      print("\\u%04x", byte);
    } else {
      length != 0 ? write(text, length) : write("?", 1);
    }
    text += std::max<size_t>(length, 1);
  }
  write("\"", 1);
}

void Writer::write(const char* text, size_t length) {
  if (length_ + length > buffer_.size() && file_ == File::kShared) move_to_mapping();
  if (length_ + length > buffer_.size()) flush();
  if (length > buffer_.size()) return send(text, length);
  memcpy(buffer_.data() + length_, text, length);
  length_ += length;
}

int Writer::flush() {
  send(buffer_.data(), length_);
  length_ = 0;
  return error_;
}

// Without memory for it, the text goes out in short pieces.
void Writer::move_to_mapping() {
  if (buffer_.size() == kLongText) return;
  char* mapping = pointer_to<char>(os::map_without_huge_pages(kLongText));
  if (mapping == nullptr) return;
  memcpy(mapping, short_buffer_, length_);
  buffer_ = {mapping, kLongText};
}

void Writer::send(const char* text, size_t length) {
  if (error_ == 0) error_ = os::write_all(descriptor_, text, length);
}

void SavedPath::save(const char* path) {
  if (path == nullptr) return;
  text = pointer_to<char>(os::map(align_up(PATH_MAX, os::page_size())));
  if (text == nullptr) return warn("no memory to note the path %s", path);
  const bool relative = path[0] != '/' && getcwd(text, PATH_MAX) != nullptr;
  const size_t folder = relative ? strlen(text) : 0;
  // An environment file saved with CRLF leaves a carriage return.
  snprintf(text + folder, PATH_MAX - folder, "%s%.*s", relative ? "/" : "",
           static_cast<int>(strcspn(path, "\r\n")), path);
}

void redirect_reports(const char* path) {
  log_path.save(path);
  if (!log_path.is_set()) return;
  const int result = open_log();
  if (result < 0) warn("cannot open %s: %s", log_path.text, strerrordesc_np(-result));
}

void keep_reports_open() {
  if (report_file.descriptor() < 0) report_file.keep(os::duplicate_file(STDERR_FILENO));
}

void drop_copy_of_stderr() {
  if (log_path.is_set() || report_file.descriptor() < 0) return;
  os::close_file(report_file.descriptor());
  report_file.keep(-1);
}

void warn(const char* format, ...) {
  Writer out;
  out.print("nanozone: ");
  va_list arguments;
  va_start(arguments, format);
  out.print_list(format, arguments);
  va_end(arguments);
  out.print("\n");
}

void abort_on(const char* fault, const void* address) {
  warn("%s at %p", fault, address);
  abort();
}

}  // namespace nz
