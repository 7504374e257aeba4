// What every black-box program needs. None of it uses the C++ library, so that the helper programs
// can do without one, and none of it allocates unless that is its job.
#pragma once

#include <cstddef>
#include <cstdint>

#define CHECK(condition) \
  ((condition) ? void() : blackbox::fail("%s:%d: %s", __FILE_NAME__, __LINE__, #condition))

#define CHECK_AT_MOST(value, limit) blackbox::check_at_most(value, limit, #value)

namespace blackbox {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;
constexpr size_t kGiB = 1024 * kMiB;
constexpr int kSkipStatus = 77;

// Sizes from each band: nano, thread-cached, page runs.
constexpr size_t kSizes[] = {1, 48, 256, 257, kKiB, 5000, 20 * kKiB, 70000, 300 * kKiB, 4 * kMiB};
constexpr size_t kHugeSize = 128 * kMiB;

// Names the library under test for a case's process and its helpers; unset in the control.
constexpr char kLibraryVariable[] = "BLACKBOX_LIBRARY";

[[noreturn, gnu::format(printf, 1, 2)]] void fail(const char* format, ...);
[[noreturn]] void skip(const char* reason);
void check_at_most(size_t value, size_t limit, const char* what);

// Hides a value from the optimiser and its warnings.
template <typename T>
T opaque(T value) {
  asm volatile("" : "+r"(value) : : "memory");
  return value;
}

inline uintptr_t address_of(const void* block) {
  return opaque(reinterpret_cast<uintptr_t>(block));
}
inline bool is_aligned(const void* block, size_t alignment) {
  return block != nullptr && address_of(block) % alignment == 0;
}

// The path of the library under test, or null in the control.
const char* library_under_test();

// A pattern that depends on the seed and the offset, so that a shifted copy does not pass.
void fill(void* block, size_t size, size_t seed);
bool is_filled(const void* block, size_t size, size_t seed);
bool is_zero(const void* block, size_t size);

// A block from malloc whose pages are all resident.
void* touched_block(size_t size);

// One block of each of kSizes, taken and freed.
void touch_each_band();

// Takes about `bytes` in each band by malloc, calloc, realloc and memalign, checks it and frees it.
void exercise_heap(size_t bytes = 4 * kMiB);

// Runs a function on a new thread and waits for it.
void run_on_thread(void (*function)());

// Runs a function in a forked child, which must end well.
void run_in_child(void (*function)());

// A field of /proc/self/status; sizes are in KiB.
size_t process_status(const char* field);
inline size_t resident_bytes() { return process_status("VmRSS") * kKiB; }

// The calling thread's page faults so far.
size_t page_faults();

}  // namespace blackbox
