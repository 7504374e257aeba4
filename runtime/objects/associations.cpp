#include "objects/associations.h"

#include "objects/autorelease.h"

namespace nanozone::objc {
namespace {

// The bits of a policy.
constexpr objc_AssociationPolicy kOwns = 01;
constexpr objc_AssociationPolicy kCopies = 02;
constexpr objc_AssociationPolicy kGetterRetains = 0400;

struct Association {
  id value;
  objc_AssociationPolicy policy;

  void release_value() const {
    if (policy & kOwns) release(value);
  }
};

// A null key is valid, and HashMap has none, so keys are stored inverted. The all-ones key that
// this would lose shares a place with the address of a private variable.
const void* table_key(const void* key) {
  static constexpr char kAllOnes = 0;
  const auto invert = [](const void* address) {
    return reinterpret_cast<const void*>(~reinterpret_cast<uintptr_t>(address));
  };
  return invert(invert(key) ? key : &kAllOnes);
}

using Associations = HashMap<const void*, Association>;

constinit Striped<HashMap<id, Associations>> association_tables;

// Returns the association that was there.
Association exchange_association(id object, const void* key, Association association) {
  auto& [lock, table] = association_tables[object];
  Guard guard(lock);
  auto& entry = table.insert(object);
  const Association previous = std::exchange(entry.value[key], association);
  if (!association.value) entry.value.erase(key);
  if (entry.value.size() == 0) table.erase(&entry);
  return previous;
}

}  // namespace

bool remove_associations(id object) {
  Associations removed;
  {
    auto& [lock, table] = association_tables[object];
    Guard guard(lock);
    auto* entry = table.find(object);
    if (!entry) return false;
    removed = entry->value;
    table.erase(entry);
  }
  removed.for_each([](const auto& entry) { entry.value.release_value(); });
  removed.clear();
  return true;
}

void associations_at_fork(ForkPhase phase) { association_tables.at_fork(phase); }

}  // namespace nanozone::objc

using namespace nanozone::objc;

void objc_setAssociatedObject(id object, const void* key, id value, objc_AssociationPolicy policy) {
  if (!object) {
    if (value) fatal("objc_setAssociatedObject was given a value for nil");
    return;
  }
  if (policy & kOwns) value = policy & kCopies ? send(value, "copy"_sel) : retain(value);
  if (value && is_in_memory(object)) {
    uintptr_t& state = state_word(object);
    if (!(load_relaxed(state) & isa::kHasAssociations))
      __atomic_fetch_or(&state, isa::kHasAssociations, __ATOMIC_RELAXED);
  }
  exchange_association(object, table_key(key), {value, policy}).release_value();
}

id objc_getAssociatedObject(id object, const void* key) {
  if (!object) return nil;
  Association found = {};
  {
    auto& [lock, table] = association_tables[object];
    Guard guard(lock);
    if (auto* entry = table.find(object)) found = entry->value.get(table_key(key));
    if (!(found.policy & kGetterRetains)) return found.value;
    retain(found.value);
  }
  return autorelease_return_value(found.value, __builtin_return_address(0));
}

void objc_removeAssociatedObjects(id object) {
  if (object) remove_associations(object);
}
