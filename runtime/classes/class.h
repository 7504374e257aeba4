// A class, and the data that the runtime keeps for it.
#pragma once

#include <vector>

#include "classes/metadata.h"
#include "support/atomic.h"
#include "support/hash_map.h"
#include "support/lock.h"

namespace nanozone::objc {

// Guards all class, method and protocol metadata. A function whose name ends in `_locked` needs
// it held. No code of the program's runs under it.
extern Lock runtime_lock;

struct Bucket;

// Starts the name of a class that stands in for freed instances of another.
inline constexpr std::string_view kZombiePrefix = "_NSZombie_";

// What categories and the API added to a class.
struct class_rw_ext_t {
  std::vector<Method> methods;  // oldest first, with those that later ones hide
  HashMap<SEL, Method> newest_methods;
  std::vector<objc_property_t> properties;
  std::vector<protocol_t*> protocols;
  std::vector<void*> owned_memory;  // freed with the class
  int version = 0;

  ~class_rw_ext_t();

  template <class T>
  T* own(T* block) {
    owned_memory.push_back(block);
    return block;
  }
};

struct class_rw_t {
  enum : uint32_t {
    kLoaded = 1 << 0,  // +load has been called
    kInitialized = 1 << 1,
    kMadeAtRunTime = 1 << 2,
    kUnderConstruction = 1 << 3,
    kZombie = 1 << 4,
    // The last two are never set in a class_ro_t, whose flags are in the same place.
    kRealized = 1U << 30,  // set last, for threads that do not hold the lock
    kIsRw = 1U << 31,
  };

  uint32_t flags;
  uint32_t cache_occupied : 24;
  uint32_t root_behaviours : 8;  // the objc_class::kRoot... bits that its methods allow
  class_ro_t* ro;
  class_rw_ext_t* ext;
  Class first_subclass;
  Class next_sibling;
  Class* link_to_self;   // the first_subclass or next_sibling that points here
  Class instance_class;  // the class of a metaclass; otherwise the class itself
  IMP cxx_construct;     // this class's own, not inherited
  IMP cxx_destruct;
};

}  // namespace nanozone::objc

// The send routines know the offsets of `superclass`, `buckets` and `cache_mask`.
struct objc_class {
  using class_ro_t = nanozone::objc::class_ro_t;
  using class_rw_t = nanozone::objc::class_rw_t;

  // A kRoot bit says that the class has NSObject's own methods for a job, so that the runtime may
  // do the job without a message. All but kRootRetainRelease also say that it is initialized.
  enum : uint16_t {
    kRootAlloc = 1 << 0,
    kRootInit = 1 << 1,
    kRootRetainRelease = 1 << 3,
    kRootDealloc = 1 << 4,
    kRootClass = 1 << 5,
    kHasDestructors = 1 << 2,  // here or in a superclass; the same bit as in the isa word
    kHasConstructors = 1 << 8,
    kHugeInstances = 1 << 9,  // too large for `fast_size`
  };

  Class metaclass;
  Class superclass;
  nanozone::objc::Bucket* buckets;
  uint32_t cache_mask;
  uint16_t fast_size;
  uint16_t fast_flags;
  void* data;  // the class_ro_t until the class is realized, then its class_rw_t

  uint16_t traits() const { return nanozone::objc::load_acquire(fast_flags); }

  class_rw_t* rw() const { return static_cast<class_rw_t*>(nanozone::objc::load_acquire(data)); }
  bool has(uint32_t rw_flag) const { return nanozone::objc::load_acquire(rw()->flags) & rw_flag; }
  void set_locked(uint32_t rw_flag, bool on = true) {
    nanozone::objc::store_release(rw()->flags, on ? rw()->flags | rw_flag : rw()->flags & ~rw_flag);
  }

  bool is_realized() const { return has(class_rw_t::kRealized); }
  bool is_initialized() const {
    return is_realized() && rw()->instance_class->has(class_rw_t::kInitialized);
  }

  class_ro_t* ro() const {
    class_rw_t* either = rw();
    const bool is_rw = nanozone::objc::load_relaxed(either->flags) & class_rw_t::kIsRw;
    return is_rw ? either->ro : reinterpret_cast<class_ro_t*>(either);
  }
  const char* name() const { return ro()->name; }
  bool is_metaclass() const { return ro()->flags & class_ro_t::kMeta; }
  id as_object() { return reinterpret_cast<id>(this); }

  size_t aligned_ivar_size() const { return (size_t{ro()->instance_size} + 7) & ~size_t{7}; }
  size_t instanceSize(size_t extra_bytes) const {
    size_t size;
    if (__builtin_add_overflow(aligned_ivar_size(), extra_bytes, &size)) return SIZE_MAX;
    return size < 16 ? 16 : size;
  }

  nanozone::objc::class_rw_ext_t& ext_locked() {
    if (!rw()->ext) rw()->ext = new nanozone::objc::class_rw_ext_t;
    return *rw()->ext;
  }
};

static_assert(sizeof(objc_class) == 40 && offsetof(objc_class, superclass) == 8 &&
              offsetof(objc_class, buckets) == 16 && offsetof(objc_class, cache_mask) == 24);

namespace nanozone::objc {

// True too if they are the same class.
inline bool inherits_from(Class cls, Class ancestor) {
  for (; cls; cls = load_relaxed(cls->superclass))
    if (cls == ancestor) return true;
  return false;
}

}  // namespace nanozone::objc
