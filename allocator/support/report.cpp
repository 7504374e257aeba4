#include "support/report.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "os/process.h"

namespace nz {
namespace {

constinit int report_descriptor = STDERR_FILENO;

}  // namespace

Writer::Writer() : Writer(report_descriptor) {}

void Writer::print(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_list(format, arguments);
  va_end(arguments);
}

void Writer::print_list(const char* format, va_list arguments) {
  char text[sizeof buffer_];
  const int length = vsnprintf(text, sizeof text, format, arguments);
  write(text, std::clamp<int>(length, 0, sizeof text - 1));
}

void Writer::write(const char* text, size_t length) {
  if (length > sizeof buffer_ - length_) flush();
  if (length > sizeof buffer_) return send(text, length);
  memcpy(buffer_ + length_, text, length);
  length_ += length;
}

int Writer::flush() {
  send(buffer_, length_);
  length_ = 0;
  return error_;
}

void Writer::send(const char* text, size_t length) {
  if (error_ == 0) error_ = os::write_all(descriptor_, text, length);
}

void redirect_reports(const char* path) {
  const int descriptor = os::open_file(path, O_WRONLY | O_CREAT | O_APPEND);
  if (descriptor < 0) return warn("cannot open %s: %s", path, strerrordesc_np(-descriptor));
  const int copy = os::duplicate_file(descriptor);
  if (copy >= 0) os::close_file(descriptor);
  report_descriptor = copy >= 0 ? copy : descriptor;
}

void keep_reports_open() {
  if (report_descriptor != STDERR_FILENO) return;
  report_descriptor = std::max(os::duplicate_file(STDERR_FILENO), STDERR_FILENO);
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
