#include "classes/tree.h"

#include "classes/builtin.h"
#include "classes/methods.h"
#include "classes/selectors.h"

namespace nanozone::objc {

constinit Lock runtime_lock;
constinit Class first_root_class = nullptr;

namespace {

struct Behaviour {
  KnownSelector selector;
  uint16_t flag;
};

constexpr Behaviour kClassBehaviours[] = {
    {"alloc"_sel, objc_class::kRootAlloc},
    {"allocWithZone:"_sel, objc_class::kRootAlloc},
};

constexpr Behaviour kInstanceBehaviours[] = {
    {"init"_sel, objc_class::kRootInit},
    {"dealloc"_sel, objc_class::kRootDealloc},
    {"class"_sel, objc_class::kRootClass},
    {"retain"_sel, objc_class::kRootRetainRelease},
    {"release"_sel, objc_class::kRootRetainRelease},
    {"autorelease"_sel, objc_class::kRootRetainRelease},
    {"retainCount"_sel, objc_class::kRootRetainRelease},
    {"allowsWeakReference"_sel, objc_class::kRootRetainRelease},
    {"retainWeakReference"_sel, objc_class::kRootRetainRelease},
};

IMP own_imp_locked(Class cls, SEL name) {
  Method method = find_own_method_locked(cls, name);
  return method ? method_imp_locked(method) : nullptr;
}

// Neither hidden by a category nor swizzled, or else swizzled back.
bool is_as_built_locked(Class cls, Method method) {
  return method == find_in_list(cls->ro()->methods, method_name(method)) &&
         method_imp_locked(method) == compiled_imp(method);
}

uint16_t root_behaviours_locked(Class cls) {
  Class instance_class = cls->rw()->instance_class;
  const bool is_nsobject = instance_class == &NSObject_class;
  if (!is_nsobject && !instance_class->superclass) return 0;
  uint16_t allowed = 0;
  uint16_t overridden = 0;
  for (const auto& [selector, flag] : cls->is_metaclass()
                                          ? std::span<const Behaviour>(kClassBehaviours)
                                          : std::span<const Behaviour>(kInstanceBehaviours)) {
    Method own = find_own_method_locked(cls, selector);
    allowed |= flag;
    if (own && !(is_nsobject && is_as_built_locked(cls, own))) overridden |= flag;
  }
  return (is_nsobject ? allowed : cls->superclass->rw()->root_behaviours) & ~overridden;
}

}  // namespace

class_rw_ext_t::~class_rw_ext_t() {
  newest_methods.clear();
  for (void* block : owned_memory) free(block);
}

void link_class_locked(Class cls) {
  Class& head = cls->superclass ? cls->superclass->rw()->first_subclass : first_root_class;
  class_rw_t* rw = cls->rw();
  rw->next_sibling = head;
  rw->link_to_self = &head;
  if (head) head->rw()->link_to_self = &rw->next_sibling;
  head = cls;
}

void unlink_class_locked(Class cls) {
  const class_rw_t* rw = cls->rw();
  *rw->link_to_self = rw->next_sibling;
  if (rw->next_sibling) rw->next_sibling->rw()->link_to_self = rw->link_to_self;
}

void derive_traits_locked(Class cls) {
  class_rw_t* rw = cls->rw();
  rw->root_behaviours = root_behaviours_locked(cls);
  if (cls->is_metaclass()) return;
  store_release(rw->cxx_construct, own_imp_locked(cls, ".cxx_construct"_sel));
  store_release(rw->cxx_destruct, own_imp_locked(cls, ".cxx_destruct"_sel));
}

void publish_traits_locked(Class cls) {
  const class_rw_t* rw = cls->rw();
  uint16_t flags = 0;
  if (cls->superclass)
    flags =
        cls->superclass->traits() & (objc_class::kHasConstructors | objc_class::kHasDestructors);
  if (rw->cxx_construct) flags |= objc_class::kHasConstructors;
  if (rw->cxx_destruct) flags |= objc_class::kHasDestructors;
  // Getters retain under a lock, where they must not wait for another thread's +initialize.
  flags |= rw->root_behaviours & objc_class::kRootRetainRelease;
  if (cls->is_initialized()) {
    flags |= rw->root_behaviours;
    // Changes to a metaclass borrowed through object_setClass never reach this class's flags.
    const class_rw_t* meta_rw = cls->metaclass->rw();
    if (meta_rw->instance_class == cls) flags |= meta_rw->root_behaviours;
  }

  const size_t size = cls->instanceSize(0);
  if (size > UINT16_MAX) flags |= objc_class::kHugeInstances;
  store_release(cls->fast_size, size);
  store_release(cls->fast_flags, flags);
}

void method_changed_locked(Class cls, SEL name) {
  const bool affects_traits = !name || is_known_selector(name);
  for_each_subclass_locked(cls, [&](Class affected) {
    refresh_cache_locked(affected, name);
    if (!affects_traits) return;
    derive_traits_locked(affected);
    publish_traits_locked(affected->rw()->instance_class);
  });
}

}  // namespace nanozone::objc
