// Both forms of method list behind one set of accessors, and the search through a class's lists.
#pragma once

#include "classes/class.h"

namespace nanozone::objc {

inline size_t method_count(const method_list_t* list) { return list ? list->count : 0; }
Method method_at(method_list_t* list, size_t index);

SEL method_name(Method method);
const char* method_types(Method method);
IMP method_imp_locked(Method method);
// What a relative method held before any swizzling.
IMP compiled_imp(Method relative_method);
void set_method_imp_locked(Method method, IMP imp);
// The name and types as adjacent pointers, in memory that lasts as long as the method.
objc_method_description* method_description_locked(Method method);

// Registers the list's selectors and sorts it, ready for find_in_list.
void prepare_method_list(method_list_t* list);
Method find_in_list(method_list_t* list, SEL name);

Method find_own_method_locked(Class cls, SEL name);
Method find_method_locked(Class cls, SEL name);

// Hides any method of that name in the class. The caller then calls method_changed_locked.
void attach_method_locked(Class cls, Method method);

}  // namespace nanozone::objc
