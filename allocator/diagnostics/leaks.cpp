#include "diagnostics/leaks.h"

#include <csignal>

#include "diagnostics/ended_threads.h"
#include "diagnostics/heap_walk.h"
#include "diagnostics/process_memory.h"
#include "diagnostics/stopped_threads.h"
#include "zones/lifecycle.h"
#include "zones/registry.h"

namespace nz::diagnostics {

constinit SavedPath leaks_path;

namespace {

class Marker {
 public:
  Marker() {
    for_each_zone([&](Zone& zone) {
      for_each_live_block(zone, [&](Range range) { blocks_.push_back({range, false}); });
    });
    std::ranges::sort(blocks_, {}, [](const Candidate& block) { return block.range.start; });
    pending_.reserve(blocks_.size());
  }

  bool is_usable() const {
    return memory_.is_usable() && blocks_.is_complete() && pending_.is_complete();
  }

  void mark(StackPointer own_stack_pointer) {
    for (const ProcessMemory::Mapping& mapping : memory_.mappings()) {
      const uintptr_t start =
          mapping.may_be_stack ? live_part(mapping.range, own_stack_pointer) : mapping.range.start;
      memory_.read(
          {start, mapping.range.end() - start}, mapping.shared,
          [&](uintptr_t page) { return is_root(page); },
          [&](uintptr_t, ProcessMemory::Words words) { mark_words(words); });
    }
    mark_entrusted_blocks();
    while (!pending_.empty()) mark_contents(pending_.pop_back()->range);
  }

  template <typename Visit>
  void for_each_unmarked(Visit visit) const {
    for (const Candidate& block : blocks_) {
      if (!block.marked) visit(pointer_to(block.range.start));
    }
  }

 private:
  struct Candidate {
    Range range;
    bool marked;
  };

  // What the program has left with the allocator or the kernel.
  void mark_entrusted_blocks() {
    for (const malloc_zone_t* zone : registry::all()) {
      for (const void* pointer :
           std::initializer_list<const void*>{zone, zone->zone_name, zone->reserved1}) {
        mark_word(address_of(pointer));
      }
    }
    stack_t signal_stack{};
    sigaltstack(nullptr, &signal_stack);
    mark_word(address_of(signal_stack.ss_sp));
    for (const StackPointer pointer : StoppedThreads::stack_pointers()) mark_word(pointer.address);
  }

  // All of it, unless a thread is known to be running on it, or to have ended there.
  uintptr_t live_part(Range stack, StackPointer own_stack_pointer) {
    uintptr_t lowest = stack.end();
    const auto include = [&](StackPointer pointer) {
      if (pointer.address - stack.start >= stack.bytes) return;
      lowest = pointer.on_signal_stack ? stack.start : std::min<uintptr_t>(lowest, pointer.address);
    };
    include(own_stack_pointer);
    for (const StackPointer pointer : StoppedThreads::stack_pointers()) include(pointer);
    if (lowest != stack.end()) return lowest;
    uintptr_t record = 0;
    memory_.read(
        stack, false, [&](uintptr_t) { return record == 0; },
        [&](uintptr_t address, ProcessMemory::Words words) {
          record = ended_threads::find_record(address, words);
        });
    return record - stack.start < stack.bytes ? record : stack.start;
  }

  Candidate* block_around(uintptr_t address) const {
    Candidate* after = std::ranges::upper_bound(
        blocks_, address, {}, [](const Candidate& block) { return block.range.start; });
    if (after == blocks_.begin()) return nullptr;
    return address < (after - 1)->range.end() ? after - 1 : nullptr;
  }

  bool is_root(uintptr_t page) const {
    return page_map::chunk_at(page) == page_map::Chunk::kUnmapped && !block_around(page) &&
           !metadata::contains(page) && !is_in_own_library(page);
  }

  void mark_word(uintptr_t word) {
    Candidate* block = word < kPageSize ? nullptr : block_around(word);
    if (block == nullptr || block->marked) return;
    block->marked = true;
    pending_.push_back(block);
  }

  void mark_words(ProcessMemory::Words words) {
    for (const uintptr_t word : words) mark_word(word);
  }

  // A block that has whole pages may have protected them, or never touched them.
  void mark_contents(Range block) {
    if (inner(block, kPageSize).bytes == 0) {
      return mark_words(
          {pointer_to<const uintptr_t>(block.start), block.bytes / sizeof(uintptr_t)});
    }
    memory_.read(
        block, false, [](uintptr_t) { return true; },
        [&](uintptr_t, ProcessMemory::Words words) { mark_words(words); });
  }

  ScratchArray<Candidate> blocks_;
  ScratchArray<Candidate*> pending_;
  ProcessMemory memory_;
};

// Not inlined, so that its frames, which hold blocks' addresses, lie below `stack_pointer`.
[[gnu::noinline]] bool find_leaks(StackPointer stack_pointer, ScratchArray<SiteTally>& leaks) {
  const StoppedThreads stopped;
  Marker marker;
  if (!marker.is_usable()) return false;
  marker.mark(stack_pointer);
  marker.for_each_unmarked([&](void* block) {
    const tracker::Entry entry = tracker::find(block);
    const Tally tally{1, entry.size};
    if (entry.site != nullptr) leaks.push_back({entry.site, tally, tally});
  });
  return leaks.is_complete();
}

// Largest first.
void group_by_site(ScratchArray<SiteTally>& leaks, ScratchArray<SiteTally>& groups) {
  std::ranges::sort(leaks, [](const SiteTally& a, const SiteTally& b) {
    return a.site != b.site &&
           std::ranges::lexicographical_compare(a.site->frames(), b.site->frames());
  });
  for (const SiteTally& leak : leaks) {
    const bool same_site = !groups.empty() && std::ranges::equal((groups.end() - 1)->site->frames(),
                                                                 leak.site->frames());
    Tally sum = leak.live;
    if (same_site) sum += groups.pop_back().live;
    groups.push_back({leak.site, sum, sum});
  }
  std::ranges::sort(groups, std::greater{},
                    [](const SiteTally& group) { return group.live.bytes; });
}

void print_groups(const ScratchArray<SiteTally>& groups) {
  if (groups.empty()) return warn("no leaks");
  Tally total;
  for (const SiteTally& group : groups) total += group.live;
  Writer out;
  out.print("nanozone: %zu bytes leaked in %zu blocks\n", total.bytes, total.blocks);
  for (const SiteTally& group : groups) {
    out.print("  %zu bytes in %zu blocks, allocated at\n", group.live.bytes, group.live.blocks);
    write_frames(out, group.site->frames());
  }
}

[[gnu::noinline]] void report_leaks_below_caller() {
  const StackPointer stack_pointer = StackPointer::at(__builtin_frame_address(0));
  ScratchArray<SiteTally> leaks;
  lock_everything();
  const bool searched = find_leaks(stack_pointer, leaks);
  unlock_everything();
  if (!searched) return warn("cannot search for leaks: that needs /proc and some spare memory");
  ScratchArray<SiteTally> groups;
  group_by_site(leaks, groups);
  if (!leaks_path.is_set()) return print_groups(groups);
  write_profile(leaks_path, groups, 1);
}

}  // namespace

void report_leaks() {
  // Saves the caller's registers in this frame, which the fence keeps from ending in a tail call.
  __builtin_unwind_init();
  report_leaks_below_caller();
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace nz::diagnostics
