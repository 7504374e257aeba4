#include "pages/window.h"

#include <algorithm>

#include "os/memory.h"
#include "os/process.h"
#include "pages/page_map.h"

namespace nz::window {

constinit FlatTable table;

namespace {

// The table grows with the heap, by a multiple of any page size.
constexpr size_t kTableStep = 64 * KiB;
// How far to step over a mapping of somebody else's.
constexpr size_t kDetour = 64 * MiB;
constexpr unsigned kDetoursPerCall = 4;

struct State {
  Lock lock;
  Range window;
  Relaxed<size_t> table_bytes;
  bool hidden = false;
};
constinit State state;
// A bit for each chunk that is ours or was found occupied.
NZ_TABLE constinit uint64_t taken_chunks[kLargestWindow / kChunkSize / 64];

void publish_table() { table.visible_granules = state.hidden ? 0 : size_t{state.table_bytes}; }

// If the table cannot grow, frees beyond it merely take the slow path.
void extend_table(uintptr_t end) {
  const size_t needed = align_up((end - state.window.start) / kGranuleSize, kTableStep);
  const size_t present = state.table_bytes;
  if (needed <= present) return;
  if (os::map_at({address_of(table.entries()) + present, needed - present}) !=
      os::Placement::kMapped) {
    return;
  }
  state.table_bytes = needed;
  publish_table();
}

bool in_window(Range range) {
  return range.start >= state.window.start && range.end() <= state.window.end();
}

void set_taken(Range chunks, bool taken) {
  const size_t first = (chunks.start - state.window.start) / kChunkSize;
  for (size_t chunk = first; chunk < first + chunks.bytes / kChunkSize; ++chunk) {
    uint64_t& word = taken_chunks[chunk / 64];
    word = (word & ~(uint64_t{1} << chunk % 64)) | uint64_t{taken} << chunk % 64;
  }
}

uintptr_t lowest_vacancy(size_t bytes) {
  size_t vacant = 0;
  // The first chunk stays unused, or the base would look like a pointer to the leak report.
  for (size_t chunk = 1; chunk < state.window.bytes / kChunkSize; ++chunk) {
    const uint64_t word = taken_chunks[chunk / 64];
    if (word == ~uint64_t{0}) chunk |= 63;
    vacant = word >> chunk % 64 & 1 ? 0 : vacant + kChunkSize;
    if (vacant == bytes) return state.window.start + (chunk + 1) * kChunkSize - bytes;
  }
  return 0;
}

bool adopt(Range chunks) {
  if (!page_map::cover(chunks)) {
    os::unmap(chunks);
    return false;
  }
  // Where huge pages are the system's default, the heap still gets them only where it asks.
  os::advise_huge_pages(chunks, false);
  page_map::set_chunks(chunks, page_map::Chunk::kMapped);
  if (in_window(chunks)) {
    set_taken(chunks, true);
    extend_table(chunks.end());
  }
  return true;
}

}  // namespace

void place() {
  const Range quiet = os::quiet_addresses();
  const size_t bytes = align_down(std::min(kLargestWindow, quiet.bytes / 2), kChunkSize);

  const size_t choices = quiet.bytes - bytes - FlatTable::kRoom - kChunkSize;
  const uintptr_t start = align_up(quiet.start + os::random_word() % choices, kChunkSize);
  state.window = {start + FlatTable::kRoom, bytes};
  table.base = state.window.start;
}

void set_tags(Range granules, uint8_t tag) {
  for (uintptr_t address = granules.start; address < granules.end(); address += kGranuleSize) {
    const size_t granule = (address - table.base) / kGranuleSize;
    if (granule < state.table_bytes) table.entries()[granule] = tag;
  }
}

void set_hidden(bool hidden) {
  Guard guard(state.lock);
  state.hidden = hidden;
  publish_table();
}

uintptr_t map_chunks(size_t bytes) {
  Guard guard(state.lock);
  for (unsigned detours = 0; detours < kDetoursPerCall; ++detours) {
    const uintptr_t start = lowest_vacancy(bytes);
    if (start == 0) break;
    const os::Placement placement = os::map_at({start, bytes});
    if (placement == os::Placement::kNoMemory) return 0;
    if (placement == os::Placement::kMapped) return adopt({start, bytes}) ? start : 0;
    set_taken({start, std::min(std::max(bytes, kDetour), state.window.end() - start)}, true);
  }
  const uintptr_t start = os::map(bytes, kChunkSize);
  return start != 0 && adopt({start, bytes}) ? start : 0;
}

bool map_chunks_at(Range chunks) {
  if (!in_window(chunks)) return false;
  Guard guard(state.lock);
  for (uintptr_t address = chunks.start; address < chunks.end(); address += kChunkSize) {
    if (page_map::chunk_at(address) != page_map::Chunk::kUnmapped) return false;
  }
  return os::map_at(chunks) == os::Placement::kMapped && adopt(chunks);
}

bool unmap_chunks(Range chunks) {
  Guard guard(state.lock);
  // Before the addresses can be anybody else's, a huge block's for one.
  page_map::release_entries(chunks);
  page_map::set_chunks(chunks, page_map::Chunk::kUnmapped);
  if (!os::unmap(chunks)) {
    page_map::set_chunks(chunks, page_map::Chunk::kMapped);
    return false;
  }
  if (in_window(chunks)) set_taken(chunks, false);
  return true;
}

void for_each_lock(LockAction action) { (state.lock.*action)(); }

}  // namespace nz::window
