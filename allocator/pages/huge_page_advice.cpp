#include "pages/huge_page_advice.h"

#include "os/memory.h"
#include "pages/page_map.h"

namespace nz {
namespace {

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

}  // namespace

bool HugePageAdvice::advise(Range chunks) {
  if (advised_bytes(chunks) == chunks.bytes) return true;
  const bool has_neighbour = is_advised(chunks.start - kChunkSize) || is_advised(chunks.end());
  if ((edges_ >= kMostEdges && !has_neighbour) || !os::advise_huge_pages(chunks, true))
    return false;
  record(chunks, true);
  return true;
}

void HugePageAdvice::withdraw(Range range) {
  Range chunks = outer(range, kChunkSize);
  if (advised_bytes(chunks) == 0) return;
  // Widening moves an edge instead of adding two; the huge pages that are there stay.
  while (edges_ >= kMostEdges && is_advised(chunks.start - kChunkSize)) {
    chunks = {chunks.start - kChunkSize, chunks.bytes + kChunkSize};
  }
  if (os::advise_huge_pages(chunks, false)) record(chunks, false);
}

void HugePageAdvice::record(Range chunks, bool advised) {
  edges_ -= edges_around(chunks);
  page_map::set_chunks(chunks, advised ? page_map::Chunk::kAdvisedHuge : page_map::Chunk::kMapped);
  edges_ += edges_around(chunks);
}

}  // namespace nz
