#pragma once

#include <span>

#include "diagnostics/scratch_array.h"

namespace nz::diagnostics {

// Reads the process's own memory through /proc, where no page can fault.
class ProcessMemory {
 public:
  struct Mapping {
    Range range;
    bool shared;
    // The main stack, or a mapping just above a guard page.
    bool may_be_stack;
  };
  using Words = std::span<const uintptr_t>;

  ProcessMemory();
  ~ProcessMemory();
  ProcessMemory(const ProcessMemory&) = delete;

  bool is_usable() const { return memory_ >= 0 && pagemap_ >= 0 && !mappings_.empty() && page_; }
  // Those that the program may have written to.
  const ScratchArray<Mapping>& mappings() const { return mappings_; }

  // Calls visit(address, Words) for each page of `range` that may have been written to and that
  // wanted(address) accepts.
  template <typename Wanted, typename Visit>
  void read(Range range, bool shared, Wanted wanted, Visit visit) {
    for (uintptr_t at = range.start; at < range.end(); at = align_down(at, kPageSize) + kPageSize) {
      if (!was_written(at, shared) || !wanted(at)) continue;
      visit(at, read_words(at, std::min(range.end(), align_down(at, kPageSize) + kPageSize) - at));
    }
  }

 private:
  static constexpr size_t kEntriesPerRead = kPageSize / sizeof(uint64_t);

  void list_mappings();
  bool was_written(uintptr_t address, bool shared);
  Words read_words(uintptr_t address, size_t bytes);

  int memory_;
  int pagemap_;
  // In metadata, so that the copies are not read in turn. Half holds a page, half its pagemap.
  uintptr_t* page_;
  size_t first_entry_ = SIZE_MAX;
  ScratchArray<Mapping> mappings_;
};

}  // namespace nz::diagnostics
