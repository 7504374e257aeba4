#include "harness/model.h"

#include <nanozone/nanozone.h>

#include <cerrno>
#include <memory>
#include <random>
#include <utility>

#include "harness/fake_kernel.h"
#include "harness/verify.h"
#include "pages/page_heap.h"
#include "support/shard.h"
#include "zones/default_zone.h"

namespace whitebox {
namespace {

using namespace nz;

constexpr size_t kMostLiveBytes = 96 * MiB;
constexpr size_t kMostLiveBlocks = 20000;
constexpr size_t kLargestBatch = 64;

Range range_of(const LiveBlock& block) {
  return {address_of(block.contents.block), block.contents.bytes};
}

void check(const LiveBlock& block) {
  VERIFY(block.contents.is_intact());
  VERIFY(malloc_size(block.contents.block) == block.contents.bytes);
}

}  // namespace

Choose seeded_choices(uint64_t seed) {
  return [random = std::mt19937_64(seed)](size_t bound) mutable { return random() % bound; };
}

Exchange::Exchange() : zone_(malloc_create_zone(0, 0)) { VERIFY(zone_ != nullptr); }

Exchange::~Exchange() {
  for (size_t box = 0; box < kBoxes; ++box) {
    const std::unique_ptr<LiveBlock> left(boxes_[box].load());
    if (left == nullptr) continue;
    check(*left);
    default_free(left->contents.block);
  }
  malloc_statistics_t statistics;
  malloc_zone_statistics(zone_, &statistics);
  VERIFY(statistics.blocks_in_use == 0);
  malloc_destroy_zone(zone_);
}

LiveBlock Exchange::swap(size_t box, const LiveBlock& block) {
  const std::unique_ptr<LiveBlock> found(boxes_[box].exchange(new LiveBlock(block)));
  return found ? *found : LiveBlock{};
}

Model::Model(Choose choose, Exchange* exchange)
    : choose_(std::move(choose)), exchange_(exchange), next_seed_(choose_(1 << 16) << 40) {}

Model::~Model() {
  if (own_zone_ != nullptr) destroy_own_zone();
  while (!live_.empty()) free_newest();
}

void Model::run(size_t steps) {
  for (; steps != 0; --steps) step();
}

void Model::check_all() const {
  for (const LiveBlock& block : live_) check(block);
}

void Model::step() {
  if (live_bytes_ > kMostLiveBytes || live_.size() > kMostLiveBlocks) return thin_out();
  const size_t kind = choose_(256);
  if (kind < 80 || live_.empty()) {
    malloc_zone_t* zone = any_zone();
    return allocate(static_cast<Call>(choose_(7) % 4), zone, any_size());
  }
  pick_as_newest();
  if (kind < 160) return free_newest();
  if (kind < 184) return reallocate_newest(any_size());
  if (kind < 200) return reallocate_newest(1 + live_.back().contents.bytes / 8 * (4 + choose_(8)));
  if (kind < 238) return hand_over();
  if (kind < 240) return shard::move_on();
  if (kind < 244) return allocate_batch();
  if (kind < 248) return free_batch();
  if (kind < 250) return ask_too_much();
  if (kind < 252) return burst();
  if (kind < 254) return thin_out();
  if (choose_(4) != 0) return;
  if (kind == 254 && own_zone_ != nullptr) return destroy_own_zone();
  malloc_zone_pressure_relief(any_zone(), 0);
}

// Mostly small; and often at a power of two, where one band of sizes meets the next.
size_t Model::any_size() {
  const size_t band = choose_(256);
  if (band < 128) return choose_(kLargestNanoBlock + 2);
  if (band < 224) return choose_(size_t{512} << choose_(8));
  if (band < 240) return (kQuantum << choose_(17)) - 1 + choose_(3);
  if (band < 255 || choose_(4) != 0) return choose_(64 * KiB << choose_(7));
  return kSmallestHugeBlock - MiB + choose_(4 * MiB);
}

malloc_zone_t* Model::any_zone() {
  const size_t kind = choose_(8);
  if (kind < 5) return nullptr;
  if (kind == 5) return malloc_default_zone();
  if (kind == 6 && exchange_ != nullptr) return exchange_->zone();
  if (own_zone_ == nullptr) own_zone_ = malloc_create_zone(0, 0);
  VERIFY(own_zone_ != nullptr || fake_kernel::refusals() != 0);
  return own_zone_;
}

void Model::pick_as_newest() { std::swap(live_[choose_(live_.size())], live_.back()); }

void Model::allocate(size_t size) { allocate(Call::kMalloc, nullptr, size); }

void Model::allocate(Call call, malloc_zone_t* zone, size_t size) {
  size_t alignment = kQuantum;
  void* block = nullptr;
  errno = 0;
  switch (call) {
    case Call::kMalloc:
      block = zone ? malloc_zone_malloc(zone, size) : default_malloc(size);
      break;
    case Call::kCalloc:
      block = zone ? malloc_zone_calloc(zone, size, 1) : default_calloc(1, size);
      VERIFY(block == nullptr || reads_as_zero(block, size));
      break;
    case Call::kMemalign:
      alignment = size_t{8} << choose_(choose_(4) == 0 ? 21 : 8);
      block =
          zone ? malloc_zone_memalign(zone, alignment, size) : default_memalign(alignment, size);
      break;
    case Call::kValloc:
      alignment = os::page_size();
      block = zone ? malloc_zone_valloc(zone, size) : default_memalign(alignment, size);
      break;
  }
  if (block == nullptr) return note_failure();
  VERIFY(address_of(block) % alignment == 0);
  accept(block, size, zone);
}

void Model::reallocate_newest(size_t size) {
  if (live_.empty()) return;
  const LiveBlock old = forget_newest();
  size = std::max<size_t>(size, 1);
  errno = 0;
  void* block = old.zone && choose_(2) ? malloc_zone_realloc(old.zone, old.contents.block, size)
                                       : default_realloc(old.contents.block, size);
  if (block == nullptr) {
    note_failure();
    VERIFY(size > old.contents.bytes);
    check(old);
    return remember(old);
  }
  VERIFY(old.contents.is_intact(block, size));
  accept(block, size, old.zone);
}

void Model::free_newest() {
  if (live_.empty()) return;
  const LiveBlock block = forget_newest();
  void* pointer = block.contents.block;
  errno = EDOM;
  block.zone&& choose_(2) ? malloc_zone_free(block.zone, pointer) : default_free(pointer);
  VERIFY(errno == EDOM);
  // Another thread could have the address by now.
  VERIFY(exchange_ != nullptr || malloc_size(pointer) == 0);
}

void Model::allocate_batch() {
  malloc_zone_t* zone = any_zone();
  const size_t size = choose_(size_t{64} << choose_(11));
  void* blocks[kLargestBatch];
  const unsigned wanted = choose_(kLargestBatch + 1);
  const unsigned count =
      malloc_zone_batch_malloc(zone ? zone : malloc_default_zone(), size, blocks, wanted);
  VERIFY(count <= wanted);
  if (count != wanted) note_failure();
  for (unsigned i = 0; i < count; ++i) accept(blocks[i], size, zone);
}

void Model::free_batch() {
  malloc_zone_t* zone = live_.back().zone;
  void* blocks[kLargestBatch];
  unsigned count = 0;
  while (count < kLargestBatch && !live_.empty() && live_.back().zone == zone) {
    blocks[count++] = forget_newest().contents.block;
  }
  malloc_zone_batch_free(zone ? zone : malloc_default_zone(), blocks, count);
}

// Enough blocks of one size to fill slabs, overflow the caches and reach the shared lists.
void Model::burst() {
  malloc_zone_t* zone = any_zone();
  const size_t size = 1 + choose_(size_t{64} << choose_(12));
  for (size_t count = std::min(choose_(1500), 4 * MiB / size); count != 0; --count) {
    allocate(Call::kMalloc, zone, size);
  }
}

// Frees the newest blocks but for a few, which leaves thin slabs behind.
void Model::thin_out() {
  const size_t period = size_t{2} << choose_(8);
  std::vector<LiveBlock> spared;
  for (size_t count = 1 + choose_(live_.size()); count != 0; --count) {
    count % period == 0 ? spared.push_back(forget_newest()) : free_newest();
  }
  for (const LiveBlock& block : spared) remember(block);
}

void Model::hand_over() {
  if (exchange_ == nullptr || (own_zone_ != nullptr && live_.back().zone == own_zone_)) return;
  const LiveBlock received = exchange_->swap(choose_(Exchange::kBoxes), forget_newest());
  if (received.contents.block != nullptr) remember(received);
}

void Model::ask_too_much() {
  const size_t size = (SIZE_MAX >> choose_(24)) - choose_(2 * kChunkSize);
  const size_t call = choose_(4);
  errno = 0;
  const void* block = call == 0   ? default_malloc(size)
                      : call == 1 ? default_calloc(size, 1 + choose_(4))
                      : call == 2 ? default_memalign(size_t{8} << choose_(61), size)
                                  : default_realloc(live_.back().contents.block, size);
  VERIFY(block == nullptr && errno == ENOMEM);
  check(live_.back());
}

void Model::destroy_own_zone() {
  std::partition(live_.begin(), live_.end(),
                 [&](const LiveBlock& block) { return block.zone != own_zone_; });
  while (!live_.empty() && live_.back().zone == own_zone_) forget_newest();
  malloc_destroy_zone(std::exchange(own_zone_, nullptr));
}

void Model::accept(void* block, size_t size, malloc_zone_t* zone) {
  const size_t usable = default_usable_size(block);
  VERIFY(address_of(block) % kQuantum == 0 && usable >= std::max(size, kQuantum));
  VERIFY(malloc_zone_from_ptr(block) == (zone ? zone : malloc_default_zone()));
  const uint64_t seed = next_seed_ += 0x10000001;
  // Some large blocks are filled and some barely touched, since the allocator tells them apart.
  const bool filled = usable <= kLargestSlabBlock || (usable < 8 * MiB && seed / 4 % 4 != 0);
  const LiveBlock live{{block, usable, seed, filled ? KiB : 4 * MiB}, zone};
  remember(live);
  live.contents.write();
}

void Model::note_failure() {
  VERIFY(errno == ENOMEM && fake_kernel::refusals() != 0);
  ++failures_;
}

void Model::remember(const LiveBlock& block) {
  VERIFY(occupied_.bytes_in(range_of(block)) == 0);
  occupied_.add(range_of(block));
  live_.push_back(block);
  live_bytes_ += block.contents.bytes;
}

LiveBlock Model::forget_newest() {
  const LiveBlock block = live_.back();
  check(block);
  live_.pop_back();
  occupied_.remove(range_of(block));
  live_bytes_ -= block.contents.bytes;
  return block;
}

void verify_heap_is_empty() {
  VERIFY(malloc_zone_check(nullptr));
  malloc_statistics_t statistics;
  malloc_zone_statistics(nullptr, &statistics);
  VERIFY(statistics.blocks_in_use == 0 && statistics.size_in_use == 0);
  malloc_zone_pressure_relief(nullptr, 0);
  VERIFY(page_heap::statistics().used == 0 && page_heap::statistics().kept == 0);
}

}  // namespace whitebox
