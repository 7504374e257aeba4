#pragma once

#include "pages/page_map.h"
#include "slabs/run.h"
#include "slabs/shared_allowance.h"
#include "slabs/shared_lists.h"
#include "slabs/slab.h"
#include "slabs/thinning_policy.h"
#include "support/list.h"
#include "support/lock.h"

namespace nz {

class Heap;

// What came of sending blocks home.
struct Returned {
  Magazine* last_home = nullptr;
  size_t block_bytes = 0;
  size_t emptied_slab_bytes = 0;
  size_t runs = 0;
  bool released_memory = false;
};

// The share of a heap that a few threads use: its slabs, its runs and its shared lists.
class Magazine {
 public:
  explicit Magazine(Heap& heap) : heap_(&heap) {}

  Heap* heap() const { return heap_; }

  // These two take no lock. A push may be refused.
  Chain pop_shared(SizeClass size_class);
  bool push_shared(SizeClass size_class, Chain chain, const Magazine& sender, Returned& returned);
  // Runs of one class, linked by `next_cached`. False if they were destroyed for lack of room.
  bool share_runs(Run* first, size_t count, Returned& returned);
  bool is_closed() const { return shared_closed_; }
  // For a chain that goes home although they might have had room, or might be given more.
  void note_not_offered(SizeClass size_class, Chain chain);
  void drain_shared(Returned& returned);

  // Up to `wanted` blocks from slabs; none when memory has run out.
  Chain take(SizeClass size_class, size_t wanted);
  // The same, from slabs that it has already.
  Chain take_existing(SizeClass size_class, size_t wanted);
  bool has_blocks_to_spare(SizeClass size_class) const {
    return slots_[size_class].slabs_with_room > 1;
  }
  // Sends each block to its own slab, in any magazine.
  static void send_home(SizeClass size_class, Chain chain, Returned& returned);

  // For a live block of a slab that was not found in a flat table.
  static void note_lookup(const void* block);

  Run* create_run(const RunRequest& request);
  bool resize_run(Run* run, size_t size);
  void destroy_run(Run* run, Returned& returned);
  // Follows `next_cached`, through runs of any magazine.
  static void destroy_runs(Run* first, Returned& returned);
  bool has_run_at(uintptr_t address);

  void release_empty_slabs();
  // Gives back the free granules of thinly used slabs: all of them, or only if they are many
  // and not in demand.
  void release_trapped(bool all);
  // Whether its shared lists have been asked for blocks since the last call.
  bool take_demand() {
    const bool was_asked = asked_;
    asked_ = false;
    return was_asked;
  }
  void forget_experience(size_t bytes) { shared_allowance_.forget(bytes); }
  // Drops every block, live or not, and then the magazine.
  void destroy();

  // The visitors run under the lock.
  template <typename VisitSlab, typename VisitRun>
  void for_each(VisitSlab visit_slab, VisitRun visit_run) {
    Guard guard(lock);
    for (Slot& slot : slots_) {
      for (Slab& slab : slot.with_room) visit_slab(slab);
    }
    for (Slab& slab : exhausted_) visit_slab(slab);
    for (Run& run : runs_) visit_run(run);
  }
  size_t shared_count(SizeClass size_class) const;

  Lock lock;

 private:
  struct Slot {
    // Oldest first, which gives a slab time to fill with freed blocks before it is used again.
    List<Slab> with_room;
    Relaxed<uint32_t> slabs_with_room;
    uint32_t slabs = 0;
  };

  SharedLists* shared_lists_or_new();
  // A shrinkage wraps around.
  void note_growth_locked(size_t bytes);
  void add_slab_locked(SizeClass size_class);
  void take_locked(SizeClass size_class, ChainBuilder& chain, size_t wanted);
  template <bool kInOrder>
  Chain put_locked(SizeClass size_class, Chain chain, List<Slab>& emptied);
  void refile_locked(Slab* slab, size_t out_before, List<Slab>& emptied);
  void retire_locked(Slab* slab, List<Slab>& emptied);
  void destroy_slabs(List<Slab>& slabs, Returned& returned);

  Heap* heap_;
  std::atomic<SharedLists*> shared_{nullptr};
  // Set when the lists overflow, until somebody wants a block: a mass free must not stay in them.
  Relaxed<bool> shared_closed_;
  Relaxed<bool> asked_;
  SharedAllowance shared_allowance_;
  Relaxed<size_t> trapped_bytes_;  // the sum over its slabs
  ThinningPolicy thinning_;
  Relaxed<size_t> slab_count_;
  List<Slab> exhausted_;
  List<Run> runs_;
  // The newest of them that began fresh, until the fill history has seen it.
  Relaxed<Run*> unseen_run_;
  size_t footprint_ = 0;
  size_t peak_footprint_ = 0;
  size_t reported_footprint_ = 0;
  Slot slots_[kSlabClassCount];
};

}  // namespace nz
