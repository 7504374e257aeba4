#include "classes/selectors.h"

#include "classes/metadata.h"
#include "support/hash_map.h"

namespace nanozone::objc {
namespace {

constinit Lock selector_lock;
constinit HashMap<const char*> selector_names;

HashMap<const char*>& registered_names() {
  if (selector_names.size() == 0) {
    for (const char* name = kKnownSelectors; *name; name += strlen(name) + 1)
      selector_names.insert(name);
  }
  return selector_names;
}

SEL as_selector(const char* name) { return reinterpret_cast<SEL>(const_cast<char*>(name)); }

// Method caches hash on a selector's lowest bits, which malloc would make zero. These copies lie
// an odd number of bytes apart.
const char* keep_name_locked(std::string_view name) {
  static constinit std::span<char> room;
  const size_t bytes = (name.size() + 1) | 1;
  if (bytes > room.size()) {
    const size_t sheet = std::max<size_t>(bytes, 4096);
    room = {static_cast<char*>(allocate_zeroed(sheet)), sheet};
  }
  name.copy(room.data(), name.size());
  return std::exchange(room, room.subspan(bytes)).data();
}

void register_in_place(SEL& reference) {
  SEL selector = as_selector(registered_names().insert(sel_getName(reference)).key);
  if (selector != reference) reference = selector;
}

}  // namespace

void register_selectors(std::span<SEL> references) {
  Guard guard(selector_lock);
  registered_names().reserve(references.size());
  for (SEL& reference : references) register_in_place(reference);
}

void register_selectors(std::span<objc_method> methods) {
  Guard guard(selector_lock);
  for (objc_method& method : methods) register_in_place(method.name);
}

void selectors_at_fork(ForkPhase phase) { hold_across_fork(selector_lock, phase); }

}  // namespace nanozone::objc

using namespace nanozone::objc;

SEL sel_registerName(const char* name) {
  if (!name) return nullptr;
  Guard guard(selector_lock);
  auto* entry = registered_names().find(name);
  return as_selector(entry ? entry->key : selector_names.insert(keep_name_locked(name)).key);
}

SEL sel_getUid(const char* name) { return sel_registerName(name); }

const char* sel_getName(SEL selector) {
  return selector ? reinterpret_cast<const char*>(selector) : "<null selector>";
}

BOOL sel_isMapped(SEL selector) {
  if (!selector) return NO;
  Guard guard(selector_lock);
  auto* entry = registered_names().find(sel_getName(selector));
  return entry && as_selector(entry->key) == selector;
}

BOOL sel_isEqual(SEL first, SEL second) { return first == second; }
