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
  size_t bytes(bool for_cheap_chain) const;
  void note_overflow(size_t cheap_bytes);
  // Needs the magazine's lock.
  void note_miss(size_t missed);
  void forget(size_t bytes);

 private:
  Relaxed<size_t> refused_;
  std::atomic<size_t> learned_{0};
};

}  // namespace nz
