#include "classes/methods.h"

#include <algorithm>

#include "classes/selectors.h"

namespace nanozone::objc {
namespace {

// Relative methods are read-only, so one that is swizzled or described gets a stand-in here.
constinit HashMap<Method, objc_method*> stand_ins;

bool is_relative(const method_list_t* list) {
  return list->entry_size_and_flags & method_list_t::kRelative;
}

const RelativeMethod* as_relative(Method method) {
  const auto address = reinterpret_cast<uintptr_t>(method);
  return address & 1 ? reinterpret_cast<const RelativeMethod*>(address - 1) : nullptr;
}

template <class Pointer>
Pointer follow(const int32_t& distance) {
  return reinterpret_cast<Pointer>(reinterpret_cast<intptr_t>(&distance) + distance);
}

objc_method& writable_method_locked(Method method) {
  if (!as_relative(method)) return *method;
  objc_method*& stand_in = stand_ins[method];
  if (!stand_in)
    stand_in = new objc_method{method_name(method), method_types(method), compiled_imp(method)};
  return *stand_in;
}

}  // namespace

Method method_at(method_list_t* list, size_t index) {
  if (!is_relative(list)) return &entries(list)[index];
  return reinterpret_cast<Method>(reinterpret_cast<uintptr_t>(list + 1) +
                                  index * sizeof(RelativeMethod) + 1);
}

SEL method_name(Method method) {
  const RelativeMethod* relative = as_relative(method);
  return relative ? *follow<SEL*>(relative->name) : method->name;
}

const char* method_types(Method method) {
  const RelativeMethod* relative = as_relative(method);
  return relative ? follow<const char*>(relative->types) : method->types;
}

IMP compiled_imp(Method relative_method) { return follow<IMP>(as_relative(relative_method)->imp); }

IMP method_imp_locked(Method method) {
  if (!as_relative(method)) return method->imp;
  const objc_method* stand_in = stand_ins.get(method);
  return stand_in ? stand_in->imp : compiled_imp(method);
}

void set_method_imp_locked(Method method, IMP imp) { writable_method_locked(method).imp = imp; }

objc_method_description* method_description_locked(Method method) {
  return reinterpret_cast<objc_method_description*>(&writable_method_locked(method));
}

void prepare_method_list(method_list_t* list) {
  if (!list || is_relative(list)) return;
  const std::span methods = entries(list);
  register_selectors(methods);
  std::sort(methods.begin(), methods.end(),
            [](const objc_method& a, const objc_method& b) { return a.name < b.name; });
}

Method find_in_list(method_list_t* list, SEL name) {
  if (!list) return nullptr;
  if (is_relative(list)) {
    for (size_t index = 0; index < list->count; ++index)
      if (method_name(method_at(list, index)) == name) return method_at(list, index);
    return nullptr;
  }
  const std::span methods = entries(list);
  const auto found =
      std::partition_point(methods.begin(), methods.end(),
                           [&](const objc_method& method) { return method.name < name; });
  return found != methods.end() && found->name == name ? &*found : nullptr;
}

Method find_own_method_locked(Class cls, SEL name) {
  const class_rw_t* rw = cls->rw();
  Method added = rw->ext ? rw->ext->newest_methods.get(name) : nullptr;
  return added ? added : find_in_list(rw->ro->methods, name);
}

Method find_method_locked(Class cls, SEL name) {
  for (; cls; cls = cls->superclass)
    if (Method method = find_own_method_locked(cls, name)) return method;
  return nullptr;
}

void attach_method_locked(Class cls, Method method) {
  class_rw_ext_t& ext = cls->ext_locked();
  ext.methods.push_back(method);
  ext.newest_methods[method_name(method)] = method;
}

}  // namespace nanozone::objc
