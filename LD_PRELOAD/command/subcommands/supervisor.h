#pragma once

#include <sys/types.h>

#include <functional>

namespace nanozone::command {

struct Ending {
  pid_t pid;
  int wait_status;
};

// Calls `start` in a child, which must not return, and passes signals on to it until it ends.
Ending supervise(const std::function<void()>& start);

// Returns the child's exit status, or dies of the signal that it died of.
int end_like(const Ending& child);

}  // namespace nanozone::command
