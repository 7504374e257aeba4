#include "os/process.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>

#include "os/kernel.h"

extern "C" void* __libc_stack_end;

namespace nz::os {
namespace {

uintptr_t argument(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

}  // namespace

uint64_t random_word() {
  uint64_t word = 0;
  if (system_call(SYS_getrandom, argument(&word), sizeof word, GRND_NONBLOCK) == sizeof word) {
    return word;
  }
  // Early in boot, or under a filter: address-space randomization is what is left.
  return (argument(&word) ^ std::rotl(argument(&environ), 29)) * 0x9e3779b97f4a7c15;
}

unsigned processor_count() {
  uint64_t mask[16] = {};
  if (system_call(SYS_sched_getaffinity, 0, sizeof mask, argument(mask)) < 0) {
    return sizeof mask * 8;
  }
  unsigned count = 0;
  for (uint64_t word : mask) {
    for (; word != 0; word &= word - 1) ++count;
  }
  return count;
}

void wait(std::atomic<uint32_t>& word, uint32_t expected) {
  system_call(SYS_futex, argument(&word), FUTEX_WAIT_PRIVATE, expected);
}

void wake_one(std::atomic<uint32_t>& word) {
  system_call(SYS_futex, argument(&word), FUTEX_WAKE_PRIVATE, 1);
}

const char* const* trusted_environment() {
  static constexpr const char* kNothing[] = {nullptr};
  if (getauxval(AT_SECURE) != 0) return kNothing;
  if (environ != nullptr) return environ;
  // Before libc's constructor only the initial stack has it: argc, argv, null, environment.
  const auto* stack = static_cast<const char* const*>(__libc_stack_end);
  const uintptr_t argument_count = argument(stack[0]);
  return argument_count < (1 << 24) ? stack + argument_count + 2 : kNothing;
}

int open_file(const char* path, int flags) {
  return static_cast<int>(
      system_call(SYS_openat, AT_FDCWD, argument(path), flags | O_CLOEXEC, 0666));
}

int duplicate_file(int descriptor) {
  // No round number: scripts pick those, and bash will not redirect one that is close-on-exec.
  constexpr int kLowestCopy = 237;
  return static_cast<int>(system_call(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, kLowestCopy));
}

void close_file(int descriptor) { system_call(SYS_close, descriptor); }

long read_some(int descriptor, char* buffer, size_t capacity) {
  long count;
  do {
    count = system_call(SYS_read, descriptor, argument(buffer), capacity);
  } while (count == -EINTR);
  return count;
}

long read_at(int descriptor, void* buffer, size_t capacity, uint64_t offset) {
  return system_call(SYS_pread64, descriptor, argument(buffer), capacity, offset);
}

int write_all(int descriptor, const char* text, size_t length) {
  while (length != 0) {
    const long count = system_call(SYS_write, descriptor, argument(text), length);
    if (count == -EINTR) continue;
    if (count <= 0) return count < 0 ? static_cast<int>(-count) : EIO;
    text += count;
    length -= count;
  }
  return 0;
}

}  // namespace nz::os
