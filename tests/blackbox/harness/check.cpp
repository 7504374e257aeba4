#include "harness/check.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace blackbox {
namespace {

constexpr size_t kSmallestPage = 4096;

unsigned char pattern(size_t offset, size_t seed) {
  return static_cast<unsigned char>(offset + (offset >> 12) + seed * 31 + 1);
}

void* take(size_t size, size_t way) {
  switch (way % 4) {
    case 0:
      return malloc(size);
    case 1: {
      void* block = calloc(1, size);
      CHECK(block != nullptr && is_zero(block, size));
      return block;
    }
    case 2:
      return realloc(malloc(size / 2), size);
    default:
      return memalign(64, size);
  }
}

}  // namespace

void fail(const char* format, ...) {
  char line[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line - 1, format, arguments);
  va_end(arguments);
  const size_t length = strlen(line);
  line[length] = '\n';
  opaque(write(STDOUT_FILENO, line, length + 1));
  _exit(1);
}

void skip(const char* reason) {
  dprintf(STDOUT_FILENO, "%s\n", reason);
  _exit(kSkipStatus);
}

void check_at_most(size_t value, size_t limit, const char* what) {
  if (value > limit) fail("%s is %zu, above %zu", what, value, limit);
}

const char* library_under_test() { return getenv(kLibraryVariable); }

void fill(void* block, size_t size, size_t seed) {
  auto* bytes = static_cast<unsigned char*>(opaque(block));
  for (size_t i = 0; i < size; ++i) bytes[i] = pattern(i, seed);
  opaque(bytes);
}

bool is_filled(const void* block, size_t size, size_t seed) {
  const auto* bytes = static_cast<const unsigned char*>(opaque(block));
  unsigned char difference = 0;
  for (size_t i = 0; i < size; ++i) difference |= bytes[i] ^ pattern(i, seed);
  return difference == 0;
}

bool is_zero(const void* block, size_t size) {
  const auto* bytes = static_cast<const unsigned char*>(opaque(block));
  return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void* touched_block(size_t size) {
  auto* block = static_cast<char*>(malloc(size));
  if (block == nullptr) fail("malloc(%zu) gave NULL", size);
  for (size_t i = 0; i < size; i += kSmallestPage) block[i] = 1;
  block[size - 1] = 1;
  return opaque(block);
}

void touch_each_band() {
  for (size_t size : kSizes) {
    auto* block = static_cast<char*>(malloc(size));
    CHECK(block != nullptr);
    block[0] = 1;
    free(opaque(block));
  }
}

void exercise_heap(size_t bytes) {
  for (size_t size : kSizes) {
    const size_t count = std::clamp<size_t>(bytes / size, 4, bytes / 256 + 4);
    auto** blocks = static_cast<void**>(calloc(count, sizeof(void*)));
    CHECK(blocks != nullptr);
    for (size_t i = 0; i < count; ++i) {
      blocks[i] = take(size, i);
      CHECK(blocks[i] != nullptr);
      fill(blocks[i], size, i);
    }
    for (size_t i = 0; i < count; ++i) {
      CHECK(is_filled(blocks[i], size, i));
      free(blocks[i]);
    }
    free(blocks);
  }
}

void run_on_thread(void (*function)()) {
  const auto start = [](void* argument) -> void* {
    reinterpret_cast<void (*)()>(argument)();
    return nullptr;
  };
  pthread_t thread;
  CHECK(pthread_create(&thread, nullptr, start, reinterpret_cast<void*>(function)) == 0);
  CHECK(pthread_join(thread, nullptr) == 0);
}

void run_in_child(void (*function)()) {
  const pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    function();
    _exit(0);
  }
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child);
  if (status != 0) fail("a forked child ended with wait status %#x", status);
}

size_t process_status(const char* field) {
  char text[8192] = {};
  const int file = open("/proc/self/status", O_RDONLY);
  CHECK(file >= 0 && read(file, text, sizeof text - 1) > 0);
  close(file);
  const char* line = strstr(text, field);
  CHECK(line != nullptr);
  return strtoul(line + strlen(field) + 1, nullptr, 10);
}

size_t page_faults() {
  rusage usage{};
  CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
  return usage.ru_minflt + usage.ru_majflt;
}

}  // namespace blackbox
