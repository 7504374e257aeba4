#pragma once

#include "slabs/chain.h"

namespace nz {

// How much one magazine's shared lists may hold.
//
// Scattered blocks pin many slabs and would be handed out scattered, so few are kept. Chains in
// address order do neither; the allowance for them grows when a burst that overflowed comes again.
class SharedAllowance {
 public:
  size_t bytes_for(Chain chain, size_t block_size) const;
  void note_overflow(Chain chain, size_t block_size);
  // Needs the magazine's lock.
  void note_miss(size_t bytes);
  void forget();

 private:
  Relaxed<bool> overflowed_in_order_;
  std::atomic<size_t> learned_{0};
};

}  // namespace nz
