#include "classes/realize.h"

#include "classes/images.h"
#include "classes/methods.h"
#include "classes/selectors.h"
#include "classes/tree.h"

namespace nanozone::objc {
namespace {

constinit HashMap<Class, std::vector<Category>*> unattached_categories;

void slide_ivars(class_ro_t& ro, const class_ro_t& super_ro) {
  // Offsets that the compiler could fold are in read-only memory; those never need to move.
  if (ro.instance_start >= super_ro.instance_size) return;
  uint32_t alignment = sizeof(void*);
  for (const objc_ivar& ivar : entries(ro.ivars))
    if (ivar.offset) alignment = std::max(alignment, 1U << ivar.log2_alignment);
  const uint32_t slide =
      (super_ro.instance_size - ro.instance_start + alignment - 1) & ~(alignment - 1);
  for (const objc_ivar& ivar : entries(ro.ivars))
    if (ivar.offset) *ivar.offset += static_cast<int32_t>(slide);
  ro.instance_start += slide;
  ro.instance_size += slide;
}

void attach_lists_locked(Class cls, method_list_t* methods, property_list_t* properties) {
  prepare_method_list(methods);
  for (size_t index = 0; index < method_count(methods); ++index) {
    Method method = method_at(methods, index);
    attach_method_locked(cls, method);
    method_changed_locked(cls, method_name(method));
  }
  for (objc_property& property : entries(properties))
    cls->ext_locked().properties.push_back(&property);
}

void attach_category_locked(Category category) {
  Class cls = category->cls;
  attach_lists_locked(cls, category->instance_methods, category->instance_properties);
  attach_lists_locked(cls->metaclass, category->class_methods, category->class_properties);
  for (protocol_t* protocol : entries(category->protocols))
    cls->ext_locked().protocols.push_back(protocol);
}

void give_rw_locked(Class cls, class_rw_t& rw, Class instance_class) {
  rw.flags = class_rw_t::kIsRw;
  rw.ro = cls->ro();
  rw.instance_class = instance_class;
  prepare_method_list(rw.ro->methods);
  store_release(cls->data, &rw);
  link_class_locked(cls);
  derive_traits_locked(cls);
}

// Only the API can meet a metaclass before its class; a message brings the class as its receiver.
Class class_of_metaclass_locked(Class metaclass) {
  Class named = find_class_locked(metaclass->name());
  if (named && named->metaclass == metaclass) return named;
  for (const Image* image = first_image(); image; image = image->next())
    for (Class cls : image->classes.span())
      if (cls->metaclass == metaclass) return cls;
  fatal("class %s is in no image that the runtime knows", metaclass->name());
}

}  // namespace

void realize_locked(Class cls) {
  if (cls->is_realized()) return;
  if (cls->is_metaclass()) cls = class_of_metaclass_locked(cls);
  if (cls->superclass) {
    realize_locked(cls->superclass);
    slide_ivars(*cls->ro(), *cls->superclass->ro());
  } else if (!(cls->ro()->flags & class_ro_t::kRoot)) {
    fatal("the superclass of %s is missing", cls->name());
  }

  auto* pair = allocate<class_rw_t>(sizeof(class_rw_t));
  give_rw_locked(cls, pair[0], cls);
  give_rw_locked(cls->metaclass, pair[1], cls);

  if (std::vector<Category>* categories = unattached_categories.get(cls)) {
    for (Category category : *categories) attach_category_locked(category);
    delete categories;
    unattached_categories.erase(cls);
  }
  publish_traits_locked(cls);
  cls->metaclass->set_locked(class_rw_t::kRealized);
  cls->set_locked(class_rw_t::kRealized);
}

void add_category_locked(Category category) {
  if (!category->cls) return;
  if (category->cls->is_realized()) return attach_category_locked(category);
  std::vector<Category>*& categories = unattached_categories[category->cls];
  if (!categories) categories = new std::vector<Category>;
  categories->push_back(category);
}

}  // namespace nanozone::objc
