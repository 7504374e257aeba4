// What a magazine lets into its shared lists, and when it empties them.
#include "pages/metadata.h"
#include "slabs/magazine.h"

namespace nz {

SharedLists* Magazine::shared_lists_or_new() {
  SharedLists* lists = shared_.load(std::memory_order_acquire);
  if (lists != nullptr) return lists;
  static_assert(sizeof(SharedLists) > metadata::kLargestRecord, "it must come zeroed");
  auto* fresh = static_cast<SharedLists*>(metadata::allocate(sizeof(SharedLists)));
  if (fresh == nullptr || shared_.compare_exchange_strong(lists, fresh)) return fresh;
  metadata::destroy(fresh);
  return lists;
}

Chain Magazine::pop_shared(SizeClass size_class) {
  SharedLists* lists = shared_.load(std::memory_order_acquire);
  if (lists == nullptr) return {};
  if (shared_closed_ && !is_run_class(size_class)) shared_closed_ = false;
  if (!asked_) asked_ = true;
  const Chain chain = lists->pop(size_class);
  shared_allowance_.note_taken(chain.count * class_size(size_class));
  return chain;
}

bool Magazine::push_shared(SizeClass size_class, Chain chain, const Magazine& sender,
                           Returned& returned) {
  SharedLists* lists = shared_closed_ ? nullptr : shared_lists_or_new();
  if (lists == nullptr) return false;
  const size_t size = class_size(size_class);
  const size_t bytes = chain.count * size;
  const bool in_order = is_in_order(chain, size);
  const bool cheap = in_order || &sender != this;
  // Small scattered blocks are better sent home while they are still in the processor's cache: a
  // walk along a cold chain waits for each block in turn.
  if (!cheap && size <= KiB && shared_allowance_.scattered_bytes() >= 2 * MiB) return false;
  if (cheap || shared_allowance_.admit_scattered(bytes)) {
    if (lists->push(size_class, chain, shared_allowance_.bytes())) return true;
    shared_allowance_.note_overflow(bytes);
    if (in_order || !cheap) return false;
  }
  // Scattered blocks would keep a mass free from emptying any slab.
  shared_closed_ = true;
  drain_shared(returned);
  return false;
}

bool Magazine::share_runs(Run* first, size_t count, Returned& returned) {
  const SizeClass size_class = first->size_class;
  SharedLists* lists = shared_lists_or_new();
  if (lists && lists->push(size_class, {first, count}, shared_allowance_.bytes())) return true;
  shared_allowance_.note_overflow(count * class_size(size_class));
  destroy_runs(first, returned);
  return false;
}

void Magazine::note_not_offered(SizeClass size_class, Chain chain) {
  const size_t size = class_size(size_class);
  if (size > KiB || is_in_order(chain, size)) shared_allowance_.note_overflow(chain.count * size);
}

void Magazine::drain_shared(Returned& returned) {
  SharedLists* lists = shared_.load(std::memory_order_acquire);
  if (lists == nullptr) return;
  shared_allowance_.note_taken(SIZE_MAX);
  for (SizeClass size_class = 1; size_class < kClassCount && !lists->empty(); ++size_class) {
    for (Chain chain; !(chain = lists->pop(size_class)).empty();) {
      is_run_class(size_class) ? destroy_runs(static_cast<Run*>(chain.head), returned)
                               : send_home(size_class, chain, returned);
    }
  }
}

size_t Magazine::shared_count(SizeClass size_class) const {
  const SharedLists* lists = shared_.load(std::memory_order_acquire);
  return lists ? lists->count(size_class) : 0;
}

}  // namespace nz
