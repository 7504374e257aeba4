#include "classes/class_pair.h"

#include <dlfcn.h>

#include "classes/cache.h"
#include "classes/images.h"
#include "classes/tree.h"

namespace nanozone::objc {
namespace {

constinit HashMap<Class> classes_made_at_run_time;

struct PairData {
  class_rw_t rw[2];  // first, so that the class's `data` is the address to free
  class_ro_t ro[2];
  // The name follows.
};

void set_up_locked(Class cls, class_rw_t& rw, class_ro_t& ro, Class instance_class) {
  rw.flags = class_rw_t::kIsRw | class_rw_t::kRealized | class_rw_t::kMadeAtRunTime |
             class_rw_t::kUnderConstruction | class_rw_t::kLoaded;
  rw.ro = &ro;
  rw.instance_class = instance_class;
  cls->buckets = &_objc_empty_cache;
  cls->data = &rw;
  link_class_locked(cls);
  derive_traits_locked(cls);
  classes_made_at_run_time.insert(cls);
}

void tear_down_locked(Class cls) {
  unlink_class_locked(cls);
  free_cache_locked(cls);
  classes_made_at_run_time.erase(cls);
  free(cls->ro()->ivars);
  delete cls->rw()->ext;
  free(cls);
}

}  // namespace

Class allocate_pair_locked(Class superclass, const char* name, size_t extra_bytes) {
  const size_t size = sizeof(objc_class) + extra_bytes;
  if (size < extra_bytes) return nullptr;
  auto* cls = static_cast<Class>(calloc(1, size));
  auto* metaclass = static_cast<Class>(calloc(1, size));
  if (!cls || !metaclass) {
    free(cls);
    free(metaclass);
    return nullptr;
  }

  const size_t name_size = strlen(name) + 1;
  auto* data = allocate<PairData>(name_size);
  auto& [ro, meta_ro] = data->ro;
  ro.name = meta_ro.name = static_cast<char*>(memcpy(data + 1, name, name_size));
  ro.flags = superclass ? 0U : class_ro_t::kRoot;
  ro.instance_start = superclass ? superclass->ro()->instance_size : 0;
  ro.instance_size = superclass ? ro.instance_start : sizeof(objc_object);
  meta_ro.flags = ro.flags | class_ro_t::kMeta;
  meta_ro.instance_start = meta_ro.instance_size = sizeof(objc_class);

  cls->metaclass = metaclass;
  cls->superclass = superclass;
  metaclass->metaclass = superclass ? superclass->metaclass->metaclass : metaclass;
  metaclass->superclass = superclass ? superclass->metaclass : cls;
  set_up_locked(cls, data->rw[0], ro, cls);
  set_up_locked(metaclass, data->rw[1], meta_ro, cls);
  publish_traits_locked(cls);
  return cls;
}

void register_pair_locked(Class cls) {
  cls->set_locked(class_rw_t::kUnderConstruction, false);
  cls->metaclass->set_locked(class_rw_t::kUnderConstruction, false);
  add_class_name_locked(cls);
}

void free_pair_locked(Class cls) {
  void* data = cls->data;
  remove_class_name_locked(cls);
  tear_down_locked(cls->metaclass);
  tear_down_locked(cls);
  free(data);
}

bool could_be_class(uintptr_t word) {
  auto* cls = reinterpret_cast<Class>(word);
  if (!cls || word % alignof(objc_class) != 0) return false;
  if (image_containing(cls)) return true;
  {
    Guard guard(runtime_lock);
    if (classes_made_at_run_time.find(cls)) return true;
  }
  // A C executable may hold its own copy of a block class.
  Dl_info info;
  return dladdr(cls, &info) != 0 && info.dli_saddr == cls;
}

}  // namespace nanozone::objc
