#pragma once

#include <algorithm>

#include "support/basics.h"

namespace nz {

// When a magazine gives back the free granules of its thinly used slabs: once it has been ebbing
// for a while, and for longer if thinned slabs were soon needed again. Changes need its lock.
class ThinningPolicy {
 public:
  // Thinning splits huge pages for good, so where magazines are few each may wait longer.
  bool is_due(size_t threads) const {
    return ebb_bytes_ >= patience_ + subtract_or_zero(kGrace, 4 * MiB * threads);
  }
  // Ticks once for each MiB taken from slabs.
  uint16_t clock() const { return taken_bytes_ / MiB; }

  void note_taken(size_t bytes) {
    taken_bytes_ += bytes;
    ebb_bytes_ = subtract_or_zero(ebb_bytes_, 4 * bytes);
    const size_t regretted = std::min(bytes, thinned_in_vain_);
    thinned_in_vain_ -= regretted;
    patience_ = std::min(patience_ + 2 * regretted, kMostPatience);
  }
  // A slab that empties after all need not have been thinned. That matters if the heap regrows.
  void note_emptied(uint16_t thinned_at, size_t bytes) {
    if (thinned_at == clock()) thinned_in_vain_ = std::min(thinned_in_vain_ + bytes, kMostPatience);
  }
  void note_returned(size_t bytes) {
    ebb_bytes_ = std::min(ebb_bytes_ + bytes, 2 * patience_ + kGrace);
  }
  void note_reuse(uint16_t thinned_at) {
    const bool too_soon = static_cast<uint16_t>(clock() - thinned_at) < kSoon;
    patience_ = std::clamp(too_soon ? patience_ + 2 * MiB : patience_ - 1 * MiB, kLeastPatience,
                           kMostPatience);
  }

 private:
  static constexpr size_t kLeastPatience = 8 * MiB;
  static constexpr size_t kMostPatience = 64 * MiB;
  static constexpr size_t kGrace = 20 * MiB;
  static constexpr uint16_t kSoon = 24;

  Relaxed<size_t> ebb_bytes_;
  Relaxed<size_t> patience_ = kLeastPatience;
  size_t taken_bytes_ = 0;
  size_t thinned_in_vain_ = 0;
};

}  // namespace nz
