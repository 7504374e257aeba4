// What the allocator needs of the process besides memory. Nothing here allocates or changes errno.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace nz::os {

uint64_t random_word();
unsigned processor_count();

// Sleeps while `word` holds `expected`; may return early.
void wait(std::atomic<uint32_t>& word, uint32_t expected);
void wake_one(std::atomic<uint32_t>& word);

// The NAME=VALUE strings, ending in null; none at all in a setuid or setgid program.
const char* const* trusted_environment();

// Returns a descriptor or -errno.
int open_file(const char* path, int flags);
// Returns a copy that lies out of the program's way, or -errno.
int duplicate_file(int descriptor);
void close_file(int descriptor);
// Returns the count, 0 at the end, or -errno.
long read_some(int descriptor, char* buffer, size_t capacity);
long read_at(int descriptor, void* buffer, size_t capacity, uint64_t offset);
// Returns 0 or the error number.
int write_all(int descriptor, const char* text, size_t length);

}  // namespace nz::os
