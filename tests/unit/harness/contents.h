#pragma once

#include <cstddef>
#include <cstdint>

namespace whitebox {

// What a test has written to a block: every word near its start, its last one, and between them
// one word in each stride. The pattern differs with the seed and the offset.
struct Contents {
  void write() const;
  // At `copy`, as far as the first `length` bytes go.
  bool is_intact(const void* copy, size_t length) const;
  bool is_intact() const { return is_intact(block, bytes); }

  void* block = nullptr;
  size_t bytes = 0;
  uint64_t seed = 0;
  size_t stride = 1024;
};

// Reads all of a block of up to 256 KiB, and some of each page of a larger one.
bool reads_as_zero(const void* block, size_t bytes);

}  // namespace whitebox
