#include "harness/contents.h"

#include <algorithm>
#include <cstring>

#include "support/basics.h"

namespace whitebox {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kFullyWritten = 512;

// Every fourth seed gives the top byte of a free mark, which must not raise a false alarm.
template <typename Visit>
void for_each_word(const Contents& contents, Visit visit) {
  const auto visit_at = [&](size_t offset) {
    const uint64_t word = (contents.seed + offset) * 0x9e3779b97f4a7c15 | 1;
    visit(offset, contents.seed % 4 == 0 ? word >> 8 | uint64_t{0xf9} << 56 : word);
  };
  const size_t last = contents.bytes - kWord;
  for (size_t offset = 0; offset < last;) {
    visit_at(offset);
    offset = offset < kFullyWritten ? offset + kWord : nz::align_up(offset + 1, contents.stride);
  }
  visit_at(last);
}

}  // namespace

void Contents::write() const {
  for_each_word(*this, [&](size_t offset, uint64_t word) {
    memcpy(static_cast<char*>(block) + offset, &word, kWord);
  });
}

bool Contents::is_intact(const void* copy, size_t length) const {
  bool intact = true;
  for_each_word(*this, [&](size_t offset, uint64_t word) {
    const char* found = static_cast<const char*>(copy) + offset;
    if (offset + kWord <= length) {
      intact &= *reinterpret_cast<const uint64_t*>(found) == word;
    } else if (offset < length) {
      intact &= memcmp(found, &word, length - offset) == 0;
    }
  });
  return intact;
}

bool reads_as_zero(const void* block, size_t bytes) {
  static constexpr char kZeros[4 * nz::KiB] = {};
  const size_t sample = bytes <= 256 * nz::KiB ? sizeof kZeros : 64;
  for (size_t offset = 0; offset < bytes; offset += sizeof kZeros) {
    const size_t length = std::min(sample, bytes - offset);
    if (memcmp(static_cast<const char*>(block) + offset, kZeros, length) != 0) return false;
  }
  return true;
}

}  // namespace whitebox
