#include "reflection/property_api.h"

#include <string>

#include "classes/realize.h"
#include "reflection/type_encodings.h"
#include "support/copy_list.h"

namespace nanozone::objc {
namespace {

struct Attribute {
  std::string_view name;
  std::string_view value;
};

// A name is one letter, or quoted. A value runs to the next comma, except that a type may hold
// some.
std::vector<Attribute> split_attributes(objc_property_t property) {
  std::vector<Attribute> attributes;
  const char* whole = property_getAttributes(property);
  for (std::string_view text = whole ? whole : ""; !text.empty();) {
    if (text.front() == ',') {
      text.remove_prefix(1);
      continue;
    }
    const bool quoted = text.front() == '"';
    const std::string_view name =
        quoted ? text.substr(1, text.find('"', 1) - 1) : text.substr(0, 1);
    text.remove_prefix(std::min(text.size(), name.size() + (quoted ? 2 : 0)));
    const size_t type_size = name == "T" && !text.starts_with(',') ? first_type(text).size() : 0;
    const std::string_view value = text.substr(0, text.find(',', type_size));
    text.remove_prefix(value.size());
    attributes.push_back({name, value});
  }
  return attributes;
}

// Newest first.
std::vector<objc_property_t> own_properties_locked(Class cls) {
  std::vector<objc_property_t> properties;
  if (const class_rw_ext_t* ext = cls->rw()->ext)
    properties.assign(ext->properties.rbegin(), ext->properties.rend());
  for (objc_property& property : entries(cls->ro()->properties)) properties.push_back(&property);
  return properties;
}

objc_property_t own_property_locked(Class cls, const char* name) {
  if (const class_rw_ext_t* ext = cls->rw()->ext) {
    const auto found = std::find_if(ext->properties.rbegin(), ext->properties.rend(),
                                    [&](objc_property_t p) { return strcmp(p->name, name) == 0; });
    if (found != ext->properties.rend()) return *found;
  }
  return find_property(cls->ro()->properties, name);
}

objc_property_t inherited_property_locked(Class cls, const char* name) {
  for (realize_locked(cls); cls; cls = cls->superclass)
    if (objc_property_t property = own_property_locked(cls, name)) return property;
  return nullptr;
}

objc_property_t new_property_locked(Class cls, const char* name) {
  class_rw_ext_t& ext = cls->ext_locked();
  objc_property_t property = ext.properties.emplace_back(ext.own(allocate<objc_property>()));
  property->name = ext.own(copy_string(name));
  return property;
}

}  // namespace

objc_property_t find_property(property_list_t* list, const char* name) {
  for (objc_property& property : entries(list))
    if (strcmp(property.name, name) == 0) return &property;
  return nullptr;
}

char* join_attributes(const objc_property_attribute_t* attributes, unsigned count) {
  std::string text;
  for (const auto& [name, value] : std::span(attributes, attributes ? count : 0)) {
    if (!name || !value) continue;
    const char* quote = strlen(name) == 1 ? "" : "\"";
    text.append(text.empty() ? "" : ",").append(quote).append(name).append(quote).append(value);
  }
  return copy_string(text);
}

}  // namespace nanozone::objc

using namespace nanozone::objc;

const char* property_getName(objc_property_t property) {
  return property ? property->name : nullptr;
}

const char* property_getAttributes(objc_property_t property) {
  return property ? load_acquire(property->attributes) : nullptr;
}

// The strings follow the list, in the same block.
objc_property_attribute_t* property_copyAttributeList(objc_property_t property, unsigned* count) {
  const std::vector<Attribute> attributes = split_attributes(property);
  if (count) *count = attributes.size();
  if (attributes.empty()) return nullptr;
  size_t bytes = 0;
  for (const auto& [name, value] : attributes)
    bytes += sizeof(objc_property_attribute_t) + name.size() + value.size() + 2;
  auto* list = allocate<objc_property_attribute_t>(bytes);
  char* strings = reinterpret_cast<char*>(list + attributes.size() + 1);
  const auto store = [&](std::string_view text) {
    return std::exchange(strings, strings + text.copy(strings, text.size()) + 1);
  };
  std::ranges::transform(attributes, list, [&](const Attribute& attribute) {
    return objc_property_attribute_t{store(attribute.name), store(attribute.value)};
  });
  return list;
}

char* property_copyAttributeValue(objc_property_t property, const char* name) {
  for (const Attribute& attribute : split_attributes(property))
    if (name && attribute.name == name) return copy_string(attribute.value);
  return nullptr;
}

objc_property_t class_getProperty(Class cls, const char* name) {
  if (!cls || !name) return nullptr;
  Guard guard(runtime_lock);
  return inherited_property_locked(cls, name);
}

objc_property_t* class_copyPropertyList(Class cls, unsigned* count) {
  if (!cls) return copy_list<objc_property_t>({}, count);
  Guard guard(runtime_lock);
  realize_locked(cls);
  return copy_list(own_properties_locked(cls), count);
}

BOOL class_addProperty(Class cls, const char* name, const objc_property_attribute_t* attributes,
                       unsigned count) {
  if (!cls || !name) return NO;
  Guard guard(runtime_lock);
  if (inherited_property_locked(cls, name)) return NO;
  new_property_locked(cls, name)->attributes =
      cls->ext_locked().own(join_attributes(attributes, count));
  return YES;
}

// An inherited property is hidden rather than changed: the superclass may outlive this class.
void class_replaceProperty(Class cls, const char* name, const objc_property_attribute_t* attributes,
                           unsigned count) {
  if (!cls || !name) return;
  Guard guard(runtime_lock);
  realize_locked(cls);
  objc_property_t property = own_property_locked(cls, name);
  if (!property) property = new_property_locked(cls, name);
  store_release(property->attributes, cls->ext_locked().own(join_attributes(attributes, count)));
}
