#include "objects/weak.h"

#include <objc/objc-arc.h>

#include "messages/initialize.h"
#include "messages/lookup.h"
#include "objects/autorelease.h"

namespace nanozone::objc {
namespace {

using WeakTable = HashMap<id, HashMap<id*>>;  // from an object to the variables that point to it

constinit Striped<WeakTable> weak_tables;

bool is_class_object(id object) { return class_of(object)->is_metaclass(); }

// A store messages the object under a stripe's lock, where +initialize must not start.
[[gnu::always_inline]] inline void prepare_referent(id object) {
  if (is_in_memory(object) && !has_root_counting(object)) [[unlikely]] {
    require_object(object, "weak reference to");
    initialize_class(realized_class_of(object));
  }
}

// Sets the object's flag. False if it is deallocating.
[[gnu::noinline]] bool mark_weakly_referenced(id object) {
  if (!has_root_counting(object) && !is_class_object(object) &&
      !send<BOOL>(object, "allowsWeakReference"_sel))
    return false;
  uintptr_t& state = state_word(object);
  for (uintptr_t word = load_relaxed(state); !(word & isa::kDeallocating);)
    if (compare_exchange(state, word, word | isa::kWeaklyReferenced)) return true;
  return false;
}

// Returns what the variable must hold. Needs the lock of the object's stripe.
[[gnu::always_inline]] inline id add_variable(WeakTable& table, id object, id* location) {
  if (!is_in_memory(object)) return object;
  const uintptr_t word = load_relaxed(isa_word(object));
  const bool ready =
      has_root_counting(word) &&
      (word & (isa::kWeaklyReferenced | isa::kDeallocating)) == isa::kWeaklyReferenced;
  if (!ready && !mark_weakly_referenced(object)) return nil;
  table[object].insert(location);
  return object;
}

[[gnu::always_inline]] inline void remove_variable(WeakTable& table, id object, id* location) {
  auto* entry = is_in_memory(object) ? table.find(object) : nullptr;
  if (!entry) return;
  entry->value.erase(location);
  if (entry->value.size() == 0) table.erase(entry);
}

id check_stored(id stored, id object) {
  if (stored != object) [[unlikely]] {
    fatal(
        "cannot form weak reference to instance (%p) of class %s: it is deallocating, was "
        "over-released, or does not allow weak references",
        static_cast<void*>(object), class_of(object)->name());
  }
  return stored;
}

[[gnu::always_inline]] inline id init_weak(id* location, id object) {
  if (!is_in_memory(object)) return *location = object;
  prepare_referent(object);
  auto& [lock, table] = weak_tables[object];
  Guard guard(lock);
  id stored = add_variable(table, object, location);
  store_release(*location, stored);
  return stored;
}

[[gnu::always_inline]] inline id store_weak(id* location, id object) {
  prepare_referent(object);
  for (;;) {
    id previous = load_relaxed(*location);
    // While the variable is nil, its own address picks the lock that orders racing stores.
    auto& from = weak_tables[previous ? static_cast<void*>(previous) : location];
    auto& to = object ? weak_tables[object] : from;
    PairGuard guard(from.lock, to.lock);
    if (load_acquire(*location) != previous) [[unlikely]]
      continue;
    remove_variable(from.data, previous, location);
    id stored = add_variable(to.data, object, location);
    store_release(*location, stored);
    return stored;
  }
}

// Calls `use(object, table)` with the variable's object, locked; `use` is not called for nil or a
// tagged pointer. Returns its result, or else the variable's value.
template <class Use>
[[gnu::always_inline]] inline id with_referent(id* location, Use use) {
  for (;;) {
    id object = load_acquire(*location);
    if (!is_in_memory(object)) return object;
    auto& [lock, table] = weak_tables[object];
    Guard guard(lock);
    if (load_acquire(*location) == object) [[likely]]
      return use(object, table);
  }
}

// Waits for another thread's +initialize outside the lock, which that thread may need. `awaited`
// is the class last waited for: if it is still not initialized, this thread is initializing it.
[[gnu::noinline]] id load_slowly(id* location, Class awaited = Nil) {
  Class unready = Nil;
  id loaded = with_referent(location, [&](id object, WeakTable&) -> id {
    if (has_root_counting(object)) return root_try_retain(object) ? object : nil;
    if (is_class_object(object)) return object;
    Class cls = class_of(object);
    if (cls == awaited || cls->is_initialized())
      return send<BOOL>(object, "retainWeakReference"_sel) ? object : nil;
    unready = cls;
    return nil;
  });
  if (!unready) return loaded;
  initialize_class(unready);
  return load_slowly(location, unready);
}

}  // namespace

void clear_weak_references(id object) {
  auto& [lock, table] = weak_tables[object];
  Guard guard(lock);
  auto* entry = table.find(object);
  if (!entry) return;
  entry->value.for_each([&](const auto& variable) {
    if (load_relaxed(*variable.key) == object) return store_release(*variable.key, nil);
    warn("the __weak variable at %p was overwritten without objc_storeWeak",
         static_cast<void*>(variable.key));
  });
  entry->value.clear();
  table.erase(entry);
}

void weak_references_at_fork(ForkPhase phase) { weak_tables.at_fork(phase); }

}  // namespace nanozone::objc

using namespace nanozone::objc;

id objc_initWeak(id* location, id object) {
  return check_stored(init_weak(location, object), object);
}

id objc_storeWeak(id* location, id object) {
  return check_stored(store_weak(location, object), object);
}

id objc_initWeakOrNil(id* location, id object) { return init_weak(location, object); }

id objc_storeWeakOrNil(id* location, id object) { return store_weak(location, object); }

id objc_loadWeakRetained(id* location) {
  bool done = true;
  id loaded = with_referent(location, [&](id object, WeakTable&) {
    const uintptr_t word = load_relaxed(isa_word(object));
    done = usually(!(word & isa::kDeallocating)) && retain_inline(object, word);
    return object;
  });
  return usually(done) ? loaded : load_slowly(location);
}

id objc_loadWeak(id* location) { return autorelease(objc_loadWeakRetained(location)); }

void objc_destroyWeak(id* location) {
  with_referent(location, [&](id object, WeakTable& table) -> id {
    remove_variable(table, object, location);
    store_release(*location, nil);
    return nil;
  });
}

// A copy of a variable whose object is deallocating is cleared with the rest.
void objc_copyWeak(id* to, id* from) {
  bool registered = false;
  id value = with_referent(from, [&](id object, WeakTable& table) {
    table[object].insert(to);
    store_release(*to, object);
    registered = true;
    return object;
  });
  if (!registered) *to = value;
}

void objc_moveWeak(id* to, id* from) {
  objc_copyWeak(to, from);
  objc_destroyWeak(from);
}
