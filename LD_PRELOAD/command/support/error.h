#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>

#include "support/text.h"

namespace nanozone::command {

// As env(1) and timeout(1) have them, so that they stand apart from a program's own statuses.
constexpr int kOwnFailure = 125;
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

// Something that the user can put right. The message names the cause.
struct Error : std::runtime_error {
  explicit Error(const std::string& message, int exit_status = kOwnFailure)
      : std::runtime_error(message), status(exit_status) {}
  int status;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// One printable line, whatever names it quotes.
template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  const std::string message = printable(fmt::format(format, std::forward<Args>(args)...));
  std::fprintf(stderr, "nanozone: %s\n", message.c_str());
}

// The body of a main function: reports what it throws, and output that could not be written.
template <typename Body>
int exit_status_of(Body body) {
  try {
    const int status = body();
    if (std::fflush(stdout) != 0) fail("cannot write the output: {}", std::strerror(errno));
    return status;
  } catch (const Error& error) {
    warn("{}", error.what());
    return error.status;
  } catch (const std::exception& error) {
    warn("{}", error.what());
    return kOwnFailure;
  }
}

}  // namespace nanozone::command
