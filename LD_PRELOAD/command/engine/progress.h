#pragma once

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <string>

#include "support/text.h"

namespace nanozone::command {

// One line on stderr that rewrites itself. Silent unless that is a terminal.
class Progress {
 public:
  explicit Progress(size_t steps) : steps_(steps) {}
  Progress(const Progress&) = delete;
  ~Progress() { draw(""); }

  void begin_step(const std::string& label) {
    constexpr size_t kWidth = 20;
    std::string line = fmt::format("[{:<{}}] {}/{}", std::string(done_ * kWidth / steps_, '#'),
                                   kWidth, done_ + 1, steps_);
    if (done_ > 0) {
      const auto left = (Clock::now() - start_) / done_ * (steps_ - done_);
      line += fmt::format(", {} s left", std::chrono::ceil<std::chrono::seconds>(left).count());
    }
    draw(line + "  " + printable(label));
    ++done_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static void draw(const std::string& line) {
    winsize window{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0) return;
    fmt::print(stderr, "\r\033[K{}", shorten(line, (window.ws_col ? window.ws_col : 80) - 1));
  }

  size_t steps_;
  size_t done_ = 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace nanozone::command
