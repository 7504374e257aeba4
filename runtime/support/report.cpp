#include "support/report.h"

#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace nanozone::objc {
namespace {

void print_line(const char* format, va_list arguments) {
  flockfile(stderr);
  fprintf(stderr, "objc[%d]: ", getpid());
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  fflush(stderr);
  funlockfile(stderr);
}

void* require_memory(void* block, size_t bytes) {
  if (!block) fatal("out of memory: the runtime could not allocate %zu bytes", bytes);
  return block;
}

}  // namespace

void warn(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(format, arguments);
  va_end(arguments);
}

void fatal(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(format, arguments);
  va_end(arguments);
  abort();
}

void* allocate_zeroed(size_t bytes) { return require_memory(calloc(1, bytes), bytes); }

void* reallocate(void* block, size_t bytes) { return require_memory(realloc(block, bytes), bytes); }

char* copy_string(std::string_view text) {
  char* copy = allocate<char>(text.size());
  text.copy(copy, text.size());
  return copy;
}

}  // namespace nanozone::objc
