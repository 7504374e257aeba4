// The free memory of one shard of the page heap: spans that coalesce, found by size. Needs its
// lock.
#pragma once

#include "pages/metadata.h"

namespace nz {

// Dirty pages may be resident. Clean ones were released or never touched.
enum class Residency : uint8_t { kDirty, kClean };

struct FreeSpan {
  FreeSpan* next;
  FreeSpan* previous;
  Range range;
  Residency residency;
  bool zeroed;
};

class FreeSpans {
 public:
  struct Claim {
    size_t clean_bytes = 0;
    bool zeroed = true;
  };

  // Merges with neighbours of the same residency and returns the result. Null if there was no
  // memory for a record, which `prepare` rules out.
  FreeSpan* add(Range range, Residency residency, bool zeroed);
  // Sets aside the records that one `claim` and later `add`s may need. False when out of memory.
  bool prepare();
  // Removes `range`, which starts in `span` and may run on through the spans after it.
  Claim claim(FreeSpan* span, Range range);

  // Nearly the best fit.
  FreeSpan* find(Residency residency, size_t bytes, size_t alignment) const;
  // Nearly the largest.
  FreeSpan* largest(Residency residency) const;
  // The span of its own that starts or ends in this page.
  FreeSpan* at(uintptr_t page) const;
  // Where the free memory that starts at `address` ends, looking no further than `enough`.
  uintptr_t end_of_free(uintptr_t address, uintptr_t enough) const;

  size_t bytes(Residency residency) const { return set(residency).bytes; }

  template <typename Visit>
  void for_each(Residency residency, Visit visit) const {
    for (const List<FreeSpan>& bin : set(residency).bins) {
      for (const FreeSpan& span : bin) visit(span.range);
    }
  }

  size_t shard = 0;

 private:
  // Eight bins for each doubling of the size.
  static constexpr unsigned kBinCount = 192;
  static constexpr unsigned kSpareRecords = 16;

  struct Set {
    size_t bytes = 0;
    uint64_t occupied[kBinCount / 64] = {};
    List<FreeSpan> bins[kBinCount];
  };

  static unsigned bin_of(size_t bytes);
  Set& set(Residency residency) { return sets_[static_cast<size_t>(residency)]; }
  const Set& set(Residency residency) const { return sets_[static_cast<size_t>(residency)]; }
  void link(FreeSpan* span);
  void unlink(FreeSpan* span);
  FreeSpan* new_record();
  void delete_record(FreeSpan* span);

  metadata::Pool records_;
  FreeSpan* spares_[kSpareRecords] = {};
  unsigned spare_count_ = 0;
  Set sets_[2];
};

}  // namespace nz
