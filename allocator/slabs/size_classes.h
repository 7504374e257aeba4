// Size classes: the nano zone's sixteen slots, then the helper zone's. Those go by quanta up to the
// nano zone's limit and by eighths of each doubling above it, as blocks of slabs and then as runs.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "support/basics.h"

namespace nz {

using SizeClass = size_t;

constexpr size_t kQuantum = 16;
constexpr size_t kNanoSlots = 16;
constexpr size_t kLargestNanoBlock = kNanoSlots * kQuantum;
constexpr size_t kLargestSlabBlock = 32 * KiB;
constexpr size_t kLargestCachedRun = 1 * MiB;

// Always empty and always full, so a request or a pointer that maps to it misses.
constexpr SizeClass kNoClass = 0;

constexpr size_t quanta_of(size_t size) { return (size + kQuantum - 1) / kQuantum; }

constexpr SizeClass nano_class(size_t size) { return std::max<size_t>(quanta_of(size), 1); }
constexpr bool is_nano_class(SizeClass size_class) { return size_class - 1 < kNanoSlots; }

constexpr SizeClass helper_class(size_t size) {
  if (size <= kLargestNanoBlock) return kNanoSlots + nano_class(size);
  const size_t shift = std::bit_width(size - 1) - 4;
  return 2 * kNanoSlots + 1 + (shift - 6) * 8 + ((size - 1) >> shift);
}

constexpr size_t kSlabClassCount = helper_class(kLargestSlabBlock) + 1;
constexpr size_t kClassCount = helper_class(kLargestCachedRun) + 1;
constexpr bool is_run_class(SizeClass size_class) { return size_class >= kSlabClassCount; }

inline constexpr auto kClassSizes = [] {
  std::array<uint32_t, kClassCount> sizes{};
  for (size_t size = kQuantum; size <= kLargestCachedRun; size += kQuantum) {
    if (size <= kLargestNanoBlock) sizes[nano_class(size)] = size;
    sizes[helper_class(size)] = size;
    if (size >= kLargestNanoBlock) size += std::bit_floor(size) / 8 - kQuantum;
  }
  return sizes;
}();
constexpr size_t class_size(SizeClass size_class) { return kClassSizes[size_class]; }

// For the hit paths: the classes of slabs, by the quanta of a request.
using ClassTable = std::array<uint8_t, quanta_of(kLargestSlabBlock) + 1>;
constexpr ClassTable make_class_table(bool with_nano) {
  ClassTable classes{};
  for (size_t size = 0; size <= kLargestSlabBlock; size += kQuantum) {
    classes[quanta_of(size)] =
        with_nano && size <= kLargestNanoBlock ? nano_class(size) : helper_class(size);
  }
  return classes;
}
inline constexpr ClassTable kHelperClassForQuanta = make_class_table(false);

// A block's address is a multiple of its size, so one multiplication tells its start from its
// middle (Lemire, Kaser and Kurz, 2019). Exact for 48-bit addresses and sizes up to 64 KiB.
constexpr uint64_t divisibility_key(size_t size) { return size ? ~uint64_t{0} / size + 1 : 0; }
NZ_INLINE constexpr bool is_multiple(uintptr_t address, uint64_t key) {
  return address * key < key;
}
inline constexpr auto kDivisibilityKeys = [] {
  std::array<uint64_t, kSlabClassCount> keys{};
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = divisibility_key(class_size(i));
  return keys;
}();

static_assert(class_size(helper_class(kLargestNanoBlock + 1)) == 288);
static_assert(class_size(kSlabClassCount - 1) == kLargestSlabBlock);
static_assert(kLargestSlabBlock <= 64 * KiB && kSlabClassCount <= UINT8_MAX);

}  // namespace nz
