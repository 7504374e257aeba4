#include "harness/isolation.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

namespace whitebox {
namespace {

constexpr int kAborted = 42;

int status_of(const std::function<void()>& body) {
  std::cout.flush();
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    // No core file, and no word from an emulator.
    signal(SIGABRT, [](int /*signal*/) { _exit(kAborted); });
    int code = 0;
    try {
      body();
    } catch (...) {
      code = 1;
    }
    std::cout.flush();
    _exit(code);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void on_pages_of(int page_size, const std::function<void()>& body) {
  CAPTURE(page_size);
  in_child([&] {
    static char* nothing[] = {nullptr};
    environ = nothing;
    fake_kernel::boot(page_size);
    body();
  });
}

}  // namespace

void in_child(const std::function<void()>& body) { REQUIRE(status_of(body) == 0); }

void on_each_page_size(const std::function<void()>& body) {
  for (const int page_size : {4096, 16384, 65536}) {
    if (page_size >= getpagesize()) on_pages_of(page_size, body);
  }
}

void on_smallest_pages(const std::function<void()>& body) { on_pages_of(getpagesize(), body); }

size_t number_from_child(const std::function<size_t()>& body) {
  return std::stoul(last_words([&] {
    std::cerr << body();
    abort();
  }));
}

std::string last_words(const std::function<void()>& body) {
  const int file = memfd_create("stderr", 0);
  REQUIRE(file >= 0);
  const int status = status_of([&] {
    dup2(file, STDERR_FILENO);
    body();
  });
  char text[1024] = {};
  REQUIRE(pread(file, text, sizeof text - 1, 0) >= 0);
  close(file);
  return status == kAborted ? text : "";
}

}  // namespace whitebox
