#include "objects/destroy.h"

#include <string>

#include "classes/class_pair.h"
#include "classes/images.h"
#include "objects/associations.h"
#include "objects/retain.h"
#include "objects/weak.h"

namespace nanozone::objc {

constinit bool zombies_enabled = false;

namespace {

// A zombie class is a root class with no methods, so every message is forwarded, and reported.
[[gnu::cold, gnu::noinline]] void turn_into_zombie(id object) {
  const std::string name = std::string(kZombiePrefix) + class_of(object)->name();
  Guard guard(runtime_lock);
  Class zombie = find_class_locked(name.c_str());
  if (!zombie) {
    zombie = allocate_pair_locked(nullptr, name.c_str(), 0);
    if (!zombie) fatal("out of memory: the runtime could not make class %s", name.c_str());
    zombie->set_locked(class_rw_t::kZombie);
    register_pair_locked(zombie);
  }
  store_release(isa_word(object), packed_isa(zombie, 0) | isa::kDeallocating);
}

}  // namespace

void destruct_ivars(id object, Class cls) {
  for (; cls && (cls->traits() & objc_class::kHasDestructors); cls = cls->superclass) {
    if (IMP destructor = load_acquire(cls->rw()->cxx_destruct))
      call(destructor, object, ".cxx_destruct"_sel);
  }
}

void forget_object(id object) {
  uintptr_t state = current_state(object);
  if (state & isa::kHasAssociations) {
    // A value's -dealloc may associate something more with the object.
    while (remove_associations(object)) continue;
    state = current_state(object);
  }
  if (state & isa::kWeaklyReferenced) clear_weak_references(object);
  forget_counts(object, state);
}

}  // namespace nanozone::objc

using namespace nanozone::objc;

void* objc_destructInstance(id object) {
  if (!is_in_memory(object)) return object;
  destruct_ivars(object, class_of(object));
  forget_object(object);
  return object;
}

id object_dispose(id object) {
  if (!is_in_memory(object)) return nil;
  objc_destructInstance(object);
  if (zombies_enabled) [[unlikely]] {
    turn_into_zombie(object);
  } else {
    free(object);
  }
  return nil;
}
