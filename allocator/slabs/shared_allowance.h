#pragma once

#include "support/basics.h"

namespace nz {

// How much one magazine's shared lists may hold.
//
// Scattered blocks pin many slabs and would be handed out scattered, so few are kept. A chain is
// cheap to keep if it is in address order, or on its way back to a producer; the allowance for
// those grows when blocks are wanted after one was refused.
class SharedAllowance {
 public:
  size_t bytes() const;
  // An estimate, from updates that may be lost between threads.
  size_t scattered_bytes() const { return scattered_; }
  // Counts them, unless there are too many already.
  bool admit_scattered(size_t bytes);
  void note_taken(size_t bytes) {
    if (scattered_ != 0) scattered_ = subtract_or_zero(scattered_, bytes);
  }

  void note_overflow(size_t bytes);
  // Needs the magazine's lock.
  void note_miss(size_t missed);
  void forget(size_t bytes);

 private:
  Relaxed<size_t> scattered_;
  Relaxed<size_t> refused_;
  std::atomic<size_t> learned_{0};
};

}  // namespace nz
