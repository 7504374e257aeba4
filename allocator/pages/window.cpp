#include "pages/window.h"

#include <algorithm>

#include "os/memory.h"
#include "os/process.h"
#include "pages/page_map.h"

namespace nz::window {

constinit decltype(classes) classes;
constinit decltype(owners) owners;

namespace {

// How far to step over a mapping of somebody else's.
constexpr size_t kDetour = 64 * MiB;
constexpr unsigned kDetoursPerCall = 4;

struct State {
  Lock lock;
  Range window;
};
constinit State state;
// A bit for each chunk that is ours or was found occupied.
NZ_TABLE constinit uint64_t taken_chunks[kLargestWindow / kChunkSize / 64];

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
    classes.extend(chunks.end());
  }
  return true;
}

}  // namespace

void place() {
  const Range quiet = os::quiet_addresses();
  const size_t bytes = align_down(std::min(kLargestWindow, quiet.bytes / 2), kChunkSize);

  const size_t choices = quiet.bytes - bytes - kRoomForTables - kChunkSize;
  const uintptr_t start = align_up(quiet.start + os::random_word() % choices, kChunkSize);
  state.window = {start + kRoomForTables, bytes};
  classes.place(state.window.start);
  owners.place(state.window.start);
}

void set_owners(Range granules, uintptr_t tag) {
  if (!owners.reaches(granules.end()) && in_window(granules)) {
    Guard guard(state.lock);
    owners.extend(granules.end());
  }
  owners.write(granules, tag);
}

void set_hidden(bool hidden) {
  Guard guard(state.lock);
  classes.set_hidden(hidden);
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
