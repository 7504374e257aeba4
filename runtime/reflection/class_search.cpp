// Finding classes: by name, by image, or all of them.
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include "classes/images.h"
#include "classes/protocols.h"
#include "classes/realize.h"
#include "classes/tree.h"
#include "language/blocks.h"
#include "support/copy_list.h"

namespace nanozone::objc {
namespace {

BOOL find_nothing(const char*, Class*) { return NO; }

constinit std::atomic<objc_hook_getClass> get_class_hook = find_nothing;

std::vector<Class> all_classes() {
  std::vector<Class> classes;
  Guard guard(runtime_lock);
  for (const Image* image = first_image(); image; image = image->next())
    for (Class cls : image->classes.span()) realize_locked(cls);
  for_each_subclass_locked(nullptr, [&](Class cls) {
    if (!cls->is_metaclass() && !cls->has(class_rw_t::kUnderConstruction)) classes.push_back(cls);
  });
  return classes;
}

const char* image_name(const Image* image) {
  return *image->path ? image->path : reinterpret_cast<const char*>(getauxval(AT_EXECFN));
}

std::vector<Class> classes_of(const void* handle, const void* caller) {
  if (handle == OBJC_DYNAMIC_CLASSES) {
    std::vector<Class> classes = all_classes();
    std::erase_if(classes, [](Class cls) { return !cls->has(class_rw_t::kMadeAtRunTime); });
    return classes;
  }
  link_map* library = nullptr;
  if (handle && dlinfo(const_cast<void*>(handle), RTLD_DI_LINKMAP, &library) != 0) return {};
  const Image* image = image_containing(library ? library->l_ld : caller);
  if (!image) return {};
  return {image->classes.start, image->classes.stop};
}

}  // namespace
}  // namespace nanozone::objc

using namespace nanozone::objc;

Class objc_lookUpClass(const char* name) {
  if (!name) return Nil;
  Class cls;
  {
    Guard guard(runtime_lock);
    cls = find_class_locked(name);
  }
  if (!cls && !get_class_hook.load()(name, &cls)) return Nil;
  return cls ? realized(cls) : Nil;
}

// `previous` is set first, since the hook may be called as soon as it is in place.
void objc_setHook_getClass(objc_hook_getClass hook, objc_hook_getClass* previous) {
  if (!hook) return;
  Guard guard(runtime_lock);
  if (previous) *previous = get_class_hook;
  get_class_hook = hook;
}

Class objc_getClass(const char* name) { return objc_lookUpClass(name); }

Class objc_getMetaClass(const char* name) {
  Class cls = objc_lookUpClass(name);
  return cls ? cls->metaclass : Nil;
}

Class objc_getRequiredClass(const char* name) {
  Class cls = objc_lookUpClass(name);
  if (!cls) fatal("link error: class '%s' not found", name ? name : "(null)");
  return cls;
}

int objc_getClassList(Class* buffer, int capacity) {
  const std::vector<Class> classes = all_classes();
  const int count = static_cast<int>(classes.size());
  if (buffer) std::copy_n(classes.begin(), std::min(count, capacity), buffer);
  return count;
}

Class* objc_copyClassList(unsigned* count) { return copy_list(all_classes(), count); }

OBJC_EXPORT void objc_enumerateClasses(const void* image, const char* name_prefix,
                                       Protocol* conforming_to, Class subclassing, Block* block) {
  const auto visit = reinterpret_cast<void (*)(Block*, Class, BOOL*)>(block->invoke);
  BOOL stop = NO;
  for (Class cls : classes_of(image, __builtin_return_address(0))) {
    if (name_prefix && !std::string_view(cls->name()).starts_with(name_prefix)) continue;
    if (subclassing && !inherits_from(class_getSuperclass(cls), subclassing)) continue;
    if (conforming_to && !class_or_superclass_conforms(cls, conforming_to)) continue;
    visit(block, realized(cls), &stop);
    if (stop) return;
  }
}

const char** objc_copyImageNames(unsigned* count) {
  std::vector<const char*> names;
  for (const Image* image = first_image(); image; image = image->next())
    names.push_back(image_name(image));
  return copy_list(names, count);
}

const char** objc_copyClassNamesForImage(const char* name, unsigned* count) {
  std::vector<const char*> names;
  for (const Image* image = first_image(); name && image; image = image->next()) {
    if (strcmp(image_name(image), name) != 0) continue;
    for (Class cls : image->classes.span()) names.push_back(cls->name());
  }
  return copy_list(names, count);
}

const char* class_getImageName(Class cls) {
  const Image* image = image_containing(cls);
  return image ? image_name(image) : nullptr;
}
