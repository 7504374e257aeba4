#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace blackbox {

// A thread that repeats some work for as long as this object lives.
class Background {
 public:
  explicit Background(std::function<void()> work)
      : thread_([this, work = std::move(work)] {
          while (!stop_) {
            work();
            ++rounds_;
          }
        }) {
    while (rounds_ == 0) std::this_thread::yield();
  }
  ~Background() {
    stop_ = true;
    thread_.join();
  }

  size_t rounds() const { return rounds_; }
  pthread_t handle() { return thread_.native_handle(); }

 private:
  std::atomic<bool> stop_ = false;
  std::atomic<size_t> rounds_ = 0;
  std::thread thread_;
};

}  // namespace blackbox
