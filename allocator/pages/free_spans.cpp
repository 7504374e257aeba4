#include "pages/free_spans.h"

#include <algorithm>
#include <bit>

#include "pages/page_map.h"

namespace nz {
namespace {

void tag_ends(Range range, FreeSpan* span) {
  page_map::set_free_span(range.start, span);
  page_map::set_free_span(range.end() - kPageSize, span);
}

}  // namespace

unsigned FreeSpans::bin_of(size_t bytes) {
  const size_t pages = bytes / kPageSize;
  const unsigned shift = subtract_or_zero(std::bit_width(pages), 4);
  return std::min<size_t>(shift * 8 + (pages >> shift), kBinCount - 1);
}

void FreeSpans::link(FreeSpan* span) {
  Set& spans = set(span->residency);
  const unsigned bin = bin_of(span->range.bytes);
  spans.bins[bin].push_front(span);
  spans.occupied[bin / 64] |= uint64_t{1} << bin % 64;
  spans.bytes += span->range.bytes;
  tag_ends(span->range, span);
}

void FreeSpans::unlink(FreeSpan* span) {
  Set& spans = set(span->residency);
  const unsigned bin = bin_of(span->range.bytes);
  spans.bins[bin].remove(span);
  if (spans.bins[bin].empty()) spans.occupied[bin / 64] &= ~(uint64_t{1} << bin % 64);
  spans.bytes -= span->range.bytes;
  tag_ends(span->range, nullptr);
}

FreeSpan* FreeSpans::new_record() {
  if (spare_count_ != 0) return spares_[--spare_count_];
  return static_cast<FreeSpan*>(records_.allocate(sizeof(FreeSpan)));
}

void FreeSpans::delete_record(FreeSpan* span) {
  if (spare_count_ == kSpareRecords) return records_.free(span);
  spares_[spare_count_++] = span;
}

bool FreeSpans::prepare() {
  while (spare_count_ < kSpareRecords / 2) {
    void* record = records_.allocate(sizeof(FreeSpan));
    if (record == nullptr) return spare_count_ >= 2;
    spares_[spare_count_++] = static_cast<FreeSpan*>(record);
  }
  return true;
}

FreeSpan* FreeSpans::add(Range range, Residency residency, bool zeroed) {
  for (const uintptr_t beside : {range.start - kPageSize, range.end()}) {
    FreeSpan* neighbour = at(beside);
    if (neighbour == nullptr || neighbour->residency != residency) continue;
    unlink(neighbour);
    range = {std::min(range.start, neighbour->range.start), range.bytes + neighbour->range.bytes};
    zeroed &= neighbour->zeroed;
    delete_record(neighbour);
  }
  FreeSpan* span = new_record();
  if (span != nullptr) link(new (span) FreeSpan{nullptr, nullptr, range, residency, zeroed});
  return span;
}

FreeSpans::Claim FreeSpans::claim(FreeSpan* span, Range range) {
  Claim claimed;
  for (;;) {
    const FreeSpan whole = *span;
    unlink(span);
    delete_record(span);
    const uintptr_t start = std::max(whole.range.start, range.start);
    const uintptr_t end = std::min(whole.range.end(), range.end());
    for (const Range rest : {Range{whole.range.start, start - whole.range.start},
                             Range{end, whole.range.end() - end}}) {
      if (rest.bytes == 0) continue;
      link(new (new_record()) FreeSpan{nullptr, nullptr, rest, whole.residency, whole.zeroed});
    }
    claimed.zeroed &= whole.zeroed;
    if (whole.residency == Residency::kClean) claimed.clean_bytes += end - start;
    if (end == range.end()) return claimed;
    span = at(end);
  }
}

FreeSpan* FreeSpans::find(Residency residency, size_t bytes, size_t alignment) const {
  // A bin may hold spans that are a little short or badly aligned; this bounds the search.
  constexpr unsigned kTriesPerBin = 4;
  const Set& spans = set(residency);
  const unsigned first_bin = bin_of(bytes);
  for (unsigned word = first_bin / 64; word < kBinCount / 64; ++word) {
    uint64_t bins = spans.occupied[word];
    if (word == first_bin / 64) bins &= ~uint64_t{0} << first_bin % 64;
    for (; bins != 0; bins &= bins - 1) {
      unsigned tries = 0;
      for (FreeSpan& span : spans.bins[word * 64 + std::countr_zero(bins)]) {
        if (align_up(span.range.start, alignment) + bytes <= span.range.end()) return &span;
        if (++tries == kTriesPerBin) break;
      }
    }
  }
  return nullptr;
}

FreeSpan* FreeSpans::largest(Residency residency) const {
  const Set& spans = set(residency);
  for (unsigned word = kBinCount / 64; word-- != 0;) {
    if (spans.occupied[word] == 0) continue;
    return spans.bins[word * 64 + std::bit_width(spans.occupied[word]) - 1].first();
  }
  return nullptr;
}

// The entry is read first, with acquire, so the shard that is read is no older than the entry.
FreeSpan* FreeSpans::at(uintptr_t page) const {
  FreeSpan* span = page_map::free_span_at(page);
  return span && page_map::shard_at(page) == shard ? span : nullptr;
}

uintptr_t FreeSpans::end_of_free(uintptr_t address, uintptr_t enough) const {
  while (address < enough) {
    const FreeSpan* span = at(address);
    if (span == nullptr) break;
    address = span->range.end();
  }
  return address;
}

}  // namespace nz
