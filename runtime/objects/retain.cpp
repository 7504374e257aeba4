#include "objects/retain.h"

#include <objc/objc-arc.h>

#include "classes/class_pair.h"

namespace nanozone::objc {
namespace {

// Half the inline count moves at a time, so a count that hovers at the limit stays lock-free.
constexpr uintptr_t kSpill = (isa::kCountMax + 1) / 2;

struct SideTable {
  HashMap<id, uintptr_t> spilled_counts;  // multiples of kSpill
  HashMap<id, uintptr_t*> states;
};

constinit Striped<SideTable> side_tables;

uintptr_t inline_count(uintptr_t word) { return word >> isa::kCountShift; }

// These two fail, updating `word`, if the state has changed. The lock makes a change of the word
// and of the table one step.
bool retain_by_spilling(id object, uintptr_t& state, uintptr_t& word) {
  auto& [lock, table] = side_tables[object];
  Guard guard(lock);
  if (!compare_exchange(state, word, (word - (kSpill - 1) * isa::kCountOne) | isa::kHasSideCount))
    return false;
  table.spilled_counts[object] += kSpill;
  return true;
}

bool release_by_borrowing(id object, uintptr_t& state, uintptr_t& word) {
  auto& [lock, table] = side_tables[object];
  Guard guard(lock);
  auto* spilled = table.spilled_counts.find(object);
  const bool takes_all = !spilled || spilled->value == kSpill;
  const uintptr_t borrowed = word + (kSpill - 1) * isa::kCountOne;
  if (!compare_exchange(state, word, takes_all ? borrowed & ~isa::kHasSideCount : borrowed))
    return false;
  // The exchange found kHasSideCount set, so there is an entry.
  if (takes_all) {
    table.spilled_counts.erase(object);
  } else {
    spilled->value -= kSpill;
  }
  return true;
}

[[gnu::always_inline]] inline bool retain_unless(id object, uintptr_t forbidden_flags) {
  uintptr_t& state = state_word(object);
  for (uintptr_t word = load_relaxed(state); !(word & forbidden_flags);) {
    if (inline_count(word) < isa::kCountMax ? compare_exchange(state, word, word + isa::kCountOne)
                                            : retain_by_spilling(object, state, word))
      return true;
  }
  return false;
}

[[noreturn]] void report_over_release(id object) {
  fatal("over-release of %s %p, which is already deallocating", class_of(object)->name(),
        static_cast<void*>(object));
}

}  // namespace

// A freed object's first word belongs to the allocator, and is no class.
void require_object(id object, const char* fault) {
  const uintptr_t word = load_relaxed(isa_word(object));
  if (!is_packed(word) && !could_be_class(word))
    fatal("%s %p, which has been freed or is not an object", fault, static_cast<void*>(object));
}

uintptr_t& side_state(id object) {
  auto& [lock, table] = side_tables[object];
  Guard guard(lock);
  uintptr_t*& state = table.states[object];
  if (!state) state = allocate<uintptr_t>();
  return *state;
}

uintptr_t current_state(id object) {
  const uintptr_t word = load_acquire(isa_word(object));
  if (is_packed(word)) return word;
  auto& [lock, table] = side_tables[object];
  Guard guard(lock);
  const uintptr_t* state = table.states.get(object);
  return state ? load_acquire(*state) : 0;
}

void forget_counts(id object, uintptr_t state) {
  if (is_packed(state) && !(state & isa::kHasSideCount)) return;
  auto& [lock, table] = side_tables[object];
  Guard guard(lock);
  table.spilled_counts.erase(object);
  free(table.states.get(object));
  table.states.erase(object);
}

id root_retain(id object) {
  retain_unless(object, 0);
  return object;
}

bool root_try_retain(id object) { return retain_unless(object, isa::kDeallocating); }

void root_release(id object) {
  uintptr_t& state = state_word(object);
  for (uintptr_t word = load_relaxed(state);;) {
    if (inline_count(word) != 0) {
      if (compare_exchange(state, word, word - isa::kCountOne)) return;
    } else if (word & isa::kHasSideCount) {
      if (release_by_borrowing(object, state, word)) return;
    } else if (word & isa::kDeallocating) {
      report_over_release(object);
    } else if (compare_exchange(state, word, word | isa::kDeallocating)) {
      return send<void>(object, "dealloc"_sel);
    }
  }
}

uintptr_t root_retain_count(id object) {
  const uintptr_t& state = state_word(object);
  auto& [lock, table] = side_tables[object];
  Guard guard(lock);
  return 1 + inline_count(load_relaxed(state)) + table.spilled_counts.get(object);
}

id retain_slowly(id object) {
  if (has_root_counting(object)) return root_retain(object);
  require_object(object, "retain of");
  return send(object, "retain"_sel);
}

void release_slowly(id object) {
  if (has_root_counting(object)) return root_release(object);
  require_object(object, "over-release of");
  send<void>(object, "release"_sel);
}

void counts_at_fork(ForkPhase phase) { side_tables.at_fork(phase); }

}  // namespace nanozone::objc

using namespace nanozone::objc;

id objc_retain(id object) { return retain(object); }

void objc_release(id object) { release(object); }

void objc_storeStrong(id* location, id object) {
  id previous = *location;
  if (object == previous) return;
  retain(object);
  *location = object;
  release(previous);
}
