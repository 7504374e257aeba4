#include "pages/huge_page_advice.h"

#include "os/memory.h"
#include "pages/page_map.h"

namespace nz::huge_page_advice {
namespace {

constexpr long kMostEdges = 512;

// Taken only to change the advice, which is a system call.
constinit Lock lock;
constinit long all_edges = 0;

bool is_advised(uintptr_t chunk) {
  return page_map::chunk_at(chunk) == page_map::Chunk::kAdvisedHuge;
}

size_t advised_bytes(Range chunks) {
  size_t bytes = 0;
  for (uintptr_t chunk = chunks.start; chunk < chunks.end(); chunk += kChunkSize) {
    bytes += is_advised(chunk) ? kChunkSize : 0;
  }
  return bytes;
}

long edges_around(Range chunks) {
  long edges = 0;
  for (uintptr_t chunk = chunks.start; chunk <= chunks.end(); chunk += kChunkSize) {
    edges += is_advised(chunk - kChunkSize) != is_advised(chunk);
  }
  return edges;
}

void record(Range chunks, bool advised) {
  all_edges -= edges_around(chunks);
  page_map::set_chunks(chunks, advised ? page_map::Chunk::kAdvisedHuge : page_map::Chunk::kMapped);
  all_edges += edges_around(chunks);
}

}  // namespace

bool advise(Range chunks) {
  if (advised_bytes(chunks) == chunks.bytes) return true;
  Guard guard(lock);
  const bool has_neighbour = is_advised(chunks.start - kChunkSize) || is_advised(chunks.end());
  if ((all_edges >= kMostEdges && !has_neighbour) || !os::advise_huge_pages(chunks, true))
    return false;
  record(chunks, true);
  return true;
}

void withdraw(Range range) {
  Range chunks = outer(range, kChunkSize);
  if (advised_bytes(chunks) == 0) return;
  Guard guard(lock);
  // Widening moves an edge instead of adding two; the huge pages that are there stay.
  while (all_edges >= kMostEdges && is_advised(chunks.start - kChunkSize)) {
    chunks = {chunks.start - kChunkSize, chunks.bytes + kChunkSize};
  }
  if (os::advise_huge_pages(chunks, false)) record(chunks, false);
}

void forget(Range chunks) {
  Guard guard(lock);
  record(chunks, false);
}

void for_each_lock(LockAction action) { (lock.*action)(); }

}  // namespace nz::huge_page_advice
