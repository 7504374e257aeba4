// Describing and making protocols.
#include "classes/protocols.h"
#include "classes/realize.h"
#include "reflection/property_api.h"
#include "support/copy_list.h"

namespace nanozone::objc {
namespace {

protocol_t* unwrap(Protocol* protocol) { return reinterpret_cast<protocol_t*>(protocol); }
Protocol* wrap(protocol_t* protocol) { return reinterpret_cast<Protocol*>(protocol); }

// The first true result of `search` on the protocol or on one that it incorporates.
template <class Search>
auto search_protocols_locked(protocol_t* protocol, const Search& search) {
  HashMap<protocol_t*> seen;  // a diamond would otherwise be searched once for each way down
  std::vector<protocol_t*> pending;
  decltype(search(protocol)) found = {};
  for (protocol = canonical_protocol_locked(protocol);; pending.pop_back()) {
    if (!seen.find(protocol)) {
      seen.insert(protocol);
      if ((found = search(protocol))) break;
      const std::span parents = entries(protocol->protocols);
      pending.insert(pending.end(), parents.rbegin(), parents.rend());
    }
    if (pending.empty()) break;
    protocol = canonical_protocol_locked(pending.back());
  }
  seen.clear();
  return found;
}

bool conforms_locked(protocol_t* protocol, protocol_t* other) {
  return search_protocols_locked(
      protocol, [&](protocol_t* candidate) { return strcmp(candidate->name, other->name) == 0; });
}

std::vector<Protocol*> wrap_all_locked(std::span<protocol_t*> protocols) {
  std::vector<Protocol*> wrapped;
  for (protocol_t* protocol : protocols)
    wrapped.push_back(wrap(canonical_protocol_locked(protocol)));
  return wrapped;
}

std::span<protocol_t*> added_protocols_locked(Class cls) {
  realize_locked(cls);
  return cls->rw()->ext ? std::span(cls->rw()->ext->protocols) : std::span<protocol_t*>();
}

bool class_conforms_locked(Class cls, protocol_t* other) {
  const auto conforms = [&](protocol_t* protocol) { return conforms_locked(protocol, other); };
  return std::ranges::any_of(added_protocols_locked(cls), conforms) ||
         std::ranges::any_of(entries(cls->ro()->protocols), conforms);
}

// In a protocol's lists, a method's name is text that may not be registered.
method_list_t*& methods_of(protocol_t* protocol, BOOL required, BOOL instance) {
  return protocol->methods[!required][!instance];
}

objc_method_description describe(const objc_method& method) {
  return {sel_registerName(sel_getName(method.name)), const_cast<char*>(method.types)};
}

// The ABI does not record which properties are optional. As in objc4, all count as required.
property_list_t*& properties_of(protocol_t* protocol, BOOL instance) {
  return instance ? protocol->instance_properties : protocol->class_properties;
}

bool is_under_construction_locked(const char* caller, Protocol* protocol) {
  if (!protocol) return false;
  if (unwrap(protocol)->flags & protocol_t::kUnderConstruction) return true;
  warn("%s: protocol %s is not under construction", caller, unwrap(protocol)->name);
  return false;
}

}  // namespace
}  // namespace nanozone::objc

using namespace nanozone::objc;

Protocol* objc_getProtocol(const char* name) {
  Guard guard(runtime_lock);
  return name ? wrap(protocols_by_name.get(name)) : nil;
}

Protocol** objc_copyProtocolList(unsigned* count) {
  std::vector<Protocol*> protocols;
  Guard guard(runtime_lock);
  protocols_by_name.for_each([&](const auto& entry) { protocols.push_back(wrap(entry.value)); });
  return copy_list(protocols, count);
}

BOOL class_conformsToProtocol(Class cls, Protocol* protocol) {
  Guard guard(runtime_lock);
  return cls && protocol && class_conforms_locked(cls, unwrap(protocol));
}

Protocol** class_copyProtocolList(Class cls, unsigned* count) {
  if (!cls) return copy_list<Protocol*>({}, count);
  Guard guard(runtime_lock);
  std::vector<Protocol*> protocols = wrap_all_locked(added_protocols_locked(cls));
  std::ranges::copy(wrap_all_locked(entries(cls->ro()->protocols)), std::back_inserter(protocols));
  return copy_list(protocols, count);
}

BOOL class_addProtocol(Class cls, Protocol* protocol) {
  Guard guard(runtime_lock);
  if (!cls || !protocol || class_conforms_locked(cls, unwrap(protocol))) return NO;
  cls->ext_locked().protocols.push_back(unwrap(protocol));
  return YES;
}

const char* protocol_getName(Protocol* protocol) {
  return protocol ? unwrap(protocol)->name : "nil";
}

BOOL protocol_conformsToProtocol(Protocol* protocol, Protocol* other) {
  Guard guard(runtime_lock);
  return protocol && other && conforms_locked(unwrap(protocol), unwrap(other));
}

BOOL protocol_isEqual(Protocol* protocol, Protocol* other) {
  return protocol == other ||
         (protocol && other && strcmp(unwrap(protocol)->name, unwrap(other)->name) == 0);
}

Protocol** protocol_copyProtocolList(Protocol* protocol, unsigned* count) {
  Guard guard(runtime_lock);
  return copy_list(wrap_all_locked(entries(protocol ? unwrap(protocol)->protocols : nullptr)),
                   count);
}

objc_method_description protocol_getMethodDescription(Protocol* protocol, SEL name, BOOL required,
                                                      BOOL instance) {
  if (!protocol || !name) return {};
  Guard guard(runtime_lock);
  Method found = search_protocols_locked(unwrap(protocol), [&](protocol_t* candidate) -> Method {
    for (objc_method& method : entries(methods_of(candidate, required, instance)))
      if (strcmp(sel_getName(method.name), sel_getName(name)) == 0) return &method;
    return nullptr;
  });
  return found ? describe(*found) : objc_method_description{};
}

objc_method_description* protocol_copyMethodDescriptionList(Protocol* protocol, BOOL required,
                                                            BOOL instance, unsigned* count) {
  std::vector<objc_method_description> descriptions;
  if (protocol) {
    Guard guard(runtime_lock);
    for (const objc_method& method : entries(methods_of(unwrap(protocol), required, instance)))
      descriptions.push_back(describe(method));
  }
  return copy_list(descriptions, count);
}

objc_property_t protocol_getProperty(Protocol* protocol, const char* name, BOOL required,
                                     BOOL instance) {
  if (!protocol || !name || !required) return nullptr;
  Guard guard(runtime_lock);
  return search_protocols_locked(unwrap(protocol), [&](protocol_t* candidate) {
    return find_property(properties_of(candidate, instance), name);
  });
}

objc_property_t* protocol_copyPropertyList2(Protocol* protocol, unsigned* count, BOOL required,
                                            BOOL instance) {
  std::vector<objc_property_t> properties;
  if (protocol && required) {
    Guard guard(runtime_lock);
    for (objc_property& property : entries(properties_of(unwrap(protocol), instance)))
      properties.push_back(&property);
  }
  return copy_list(properties, count);
}

objc_property_t* protocol_copyPropertyList(Protocol* protocol, unsigned* count) {
  return protocol_copyPropertyList2(protocol, count, YES, YES);
}

Protocol* objc_allocateProtocol(const char* name) {
  if (!name || objc_getProtocol(name)) return nil;
  auto* protocol = allocate<protocol_t>();
  protocol->isa = &Protocol_class;
  protocol->name = copy_string(name);
  protocol->size = sizeof *protocol;
  protocol->flags = protocol_t::kUnderConstruction;
  return wrap(protocol);
}

void objc_registerProtocol(Protocol* protocol) {
  Guard guard(runtime_lock);
  if (!is_under_construction_locked(__func__, protocol)) return;
  unwrap(protocol)->flags &= ~protocol_t::kUnderConstruction;
  canonical_protocol_locked(unwrap(protocol));
}

void protocol_addMethodDescription(Protocol* protocol, SEL name, const char* types, BOOL required,
                                   BOOL instance) {
  Guard guard(runtime_lock);
  if (!name || !is_under_construction_locked(__func__, protocol)) return;
  append(methods_of(unwrap(protocol), required, instance),
         objc_method{name, copy_string(types ? types : ""), nullptr});
}

void protocol_addProtocol(Protocol* protocol, Protocol* addition) {
  Guard guard(runtime_lock);
  if (!addition || !is_under_construction_locked(__func__, protocol)) return;
  if (unwrap(addition)->flags & protocol_t::kUnderConstruction)
    return warn("%s: protocol %s is not yet registered", __func__, unwrap(addition)->name);
  append(unwrap(protocol)->protocols, unwrap(addition));
}

void protocol_addProperty(Protocol* protocol, const char* name,
                          const objc_property_attribute_t* attributes, unsigned count,
                          BOOL required, BOOL instance) {
  Guard guard(runtime_lock);
  if (!name || !required || !is_under_construction_locked(__func__, protocol)) return;
  append(properties_of(unwrap(protocol), instance),
         objc_property{copy_string(name), join_attributes(attributes, count)});
}
