// What the cases on the zone API share.
#pragma once

#include <nanozone/nanozone.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "harness/background.h"
#include "harness/blocks.h"
#include "harness/cases.h"

namespace blackbox {

inline malloc_zone_t* new_zone() { return malloc_create_zone(0, 0); }

// Starts the case again with this variable set.
inline void run_with(const char* name, const char* value) {
  restart_after([=] { setenv(name, value, 1); });
}

inline nanozone_statistics_t statistics(malloc_zone_t* zone = nullptr) {
  nanozone_statistics_t result;
  nanozone_statistics(zone, &result);
  return result;
}

inline std::vector<malloc_zone_t*> all_zones() {
  vm_address_t* addresses = nullptr;
  unsigned count = 0;
  CHECK(malloc_get_all_zones(mach_task_self(), nullptr, &addresses, &count) == KERN_SUCCESS);
  auto* zones = reinterpret_cast<malloc_zone_t**>(addresses);
  return {zones, zones + count};
}

// As programs do on macOS. `zone` is the last one registered.
inline void make_default(malloc_zone_t* zone) {
  malloc_zone_t* first = all_zones()[0];
  malloc_zone_unregister(first);
  malloc_zone_register(first);
  CHECK(all_zones()[0] == zone);
}

inline bool holds_only(const void* block, size_t from, size_t to, unsigned char byte) {
  const auto* bytes = static_cast<const unsigned char*>(opaque(block));
  return std::all_of(bytes + from, bytes + to, [=](unsigned char each) { return each == byte; });
}

// What `action` writes to stderr.
template <typename Action>
std::string reports_of(Action action) {
  const int saved = dup(STDERR_FILENO);
  const int file = memfd_create("reports", 0);
  dup2(file, STDERR_FILENO);
  action();
  dup2(saved, STDERR_FILENO);
  std::string text(lseek(file, 0, SEEK_END), '\0');
  CHECK(pread(file, text.data(), text.size(), 0) >= 0);
  close(file);
  close(saved);
  return text;
}

template <typename... Values>
bool mentions(const std::string& text, const char* format, Values... values) {
  char wanted[200];
  snprintf(wanted, sizeof wanted, format, values...);
  return text.find(wanted) != std::string::npos;
}

}  // namespace blackbox
