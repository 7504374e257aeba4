#include "pages/metadata.h"

#include <algorithm>
#include <bit>

#include "os/memory.h"
#include "support/options.h"
#include "support/shard.h"

namespace nz::metadata {
namespace {

constexpr size_t kLine = 64;
constexpr size_t kSheetSize = 64 * KiB;
// Too small to be given a huge page by itself.
constexpr size_t kMappingSize = 1 * MiB;

struct FreeRecord {
  FreeRecord* next;
};

struct SheetSupply {
  Lock lock;
  Range unused;
  FreeRecord* returned = nullptr;
};
constinit SheetSupply supply;

// A mapping that finds no room here can hide a leak, but not invent one.
NZ_TABLE constinit Range known_mappings[1024];

// These two need the supply's lock.
uintptr_t map(size_t bytes) {
  const uintptr_t start = os::map_without_huge_pages(bytes);
  if (start == 0 || !options.leaks) return start;
  Range* vacant = std::ranges::find(known_mappings, 0U, &Range::start);
  if (vacant != std::end(known_mappings)) *vacant = {start, bytes};
  return start;
}

void unmap(Range range) {
  os::unmap(range);
  if (!options.leaks) return;
  Range* known = std::ranges::find(known_mappings, range.start, &Range::start);
  if (known != std::end(known_mappings)) *known = {};
}

void* take_sheet() {
  Guard guard(supply.lock);
  if (supply.returned == nullptr && supply.unused.bytes == 0) {
    const uintptr_t start = map(kMappingSize);
    if (start == 0) return nullptr;
    supply.unused = inner({start, kMappingSize}, kSheetSize);
  }
  if (FreeRecord* sheet = supply.returned) {
    supply.returned = sheet->next;
    return sheet;
  }
  supply.unused.bytes -= kSheetSize;
  return pointer_to(supply.unused.end());
}

void return_sheet(void* sheet) {
  const Range beyond_link = inner({address_of(sheet) + 1, kSheetSize - 1}, os::page_size());
  if (beyond_link.bytes != 0) os::release(beyond_link);
  Guard guard(supply.lock);
  supply.returned = new (sheet) FreeRecord{supply.returned};
}

// Every multiple of a line up to 8 lines, then powers of two and one line more, which keeps
// neighbours out of each other's cache sets.
constexpr size_t record_size(size_t bytes) {
  return bytes <= 8 * kLine ? align_up(bytes, kLine) : std::bit_ceil(bytes) + kLine;
}
constexpr size_t pool_index(size_t size) {
  return size <= 8 * kLine ? size / kLine - 1 : std::bit_width(size / kLine) + 3;
}

struct alignas(kLine) SharedPool : Pool {
  Lock lock;
};
NZ_TABLE constinit SharedPool shared_pools[shard::kMost]
                                          [pool_index(record_size(kLargestRecord)) + 1];

}  // namespace

struct alignas(kLine) Pool::Sheet {
  static Sheet* of(void* record) {
    return pointer_to<Sheet>(align_down(address_of(record), kSheetSize));
  }

  Pool* pool = nullptr;
  Sheet* next = nullptr;
  Sheet* previous = nullptr;
  FreeRecord* freed = nullptr;
  size_t carved = sizeof(Sheet);
  size_t live = 0;
  bool full = false;
};

void* Pool::allocate(size_t record_size) {
  if (with_room_.empty()) {
    void* memory = take_sheet();
    if (memory == nullptr) return nullptr;
    with_room_.push_front(new (memory) Sheet{this});
  }
  Sheet* sheet = with_room_.first();
  void* record = sheet->freed;
  if (record != nullptr) {
    sheet->freed = sheet->freed->next;
  } else {
    record = pointer_to(address_of(sheet) + sheet->carved);
    sheet->carved += record_size;
  }
  ++sheet->live;
  sheet->full = sheet->freed == nullptr && sheet->carved + record_size > kSheetSize;
  if (sheet->full) with_room_.remove(sheet);
  return record;
}

Pool& Pool::of(void* record) { return *Sheet::of(record)->pool; }

void Pool::free(void* record) {
  Sheet* sheet = Sheet::of(record);
  sheet->freed = new (record) FreeRecord{sheet->freed};
  if (sheet->full) with_room_.push_back(sheet);
  sheet->full = false;
  // The first sheet stays, so that a count that hovers at a sheet's edge makes no system calls.
  if (--sheet->live == 0 && sheet != with_room_.first()) {
    with_room_.remove(sheet);
    return_sheet(sheet);
  }
}

void* allocate(size_t bytes) {
  if (bytes > kLargestRecord) {
    Guard guard(supply.lock);
    return pointer_to(map(align_up(bytes, os::page_size())));
  }
  SharedPool& shared = shared_pools[shard::current][pool_index(record_size(bytes))];
  Guard guard(shared.lock);
  return shared.allocate(record_size(bytes));
}

void free(void* record, size_t bytes) {
  if (bytes > kLargestRecord) {
    Guard guard(supply.lock);
    return unmap({address_of(record), align_up(bytes, os::page_size())});
  }
  auto& shared = static_cast<SharedPool&>(Pool::of(record));
  Guard guard(shared.lock);
  shared.free(record);
}

bool contains(uintptr_t address) {
  Guard guard(supply.lock);
  return std::ranges::any_of(known_mappings,
                             [&](Range range) { return address - range.start < range.bytes; });
}

void for_each_lock(LockAction action) {
  for (size_t number = 0; number < shard::count(); ++number) {
    for (SharedPool& shared : shared_pools[number]) (shared.lock.*action)();
  }
  (supply.lock.*action)();
}

}  // namespace nz::metadata
