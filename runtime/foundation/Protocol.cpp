// The class of protocol objects, and the protocols that the built-in classes adopt.
#include "classes/protocols.h"
#include "foundation/foundation.h"

namespace nanozone::objc {
namespace {

// A protocol's method, whose name stays text. It has the layout of objc_method.
struct Declaration {
  const char* name;
  const char* types;
  IMP imp = nullptr;
};

template <class Result, class... Arguments>
constexpr auto kEncoding = encode_method<Result, id, SEL, Arguments...>();

template <class Result, class... Arguments>
constexpr Declaration declare(const char* name) {
  return {name, kEncoding<Result, Arguments...>.data()};
}

constinit StaticList<objc_method, 19, Declaration> required_methods = {
    .entries = {
        declare<BOOL, id>("isEqual:"),
        declare<Class>("class"),
        declare<id>("self"),
        declare<id, SEL>("performSelector:"),
        declare<id, SEL, id>("performSelector:withObject:"),
        declare<id, SEL, id, id>("performSelector:withObject:withObject:"),
        declare<BOOL>("isProxy"),
        declare<BOOL, Class>("isKindOfClass:"),
        declare<BOOL, Class>("isMemberOfClass:"),
        declare<BOOL, id>("conformsToProtocol:"),
        declare<BOOL, SEL>("respondsToSelector:"),
        declare<id>("retain"),
        {"release", "Vv16@0:8"},
        declare<id>("autorelease"),
        declare<NSUInteger>("retainCount"),
        declare<_NSZone*>("zone"),
        declare<NSUInteger>("hash"),
        declare<Class>("superclass"),
        declare<id>("description"),
    }};

constinit StaticList<objc_method, 1, Declaration> optional_methods = {
    .entries = {declare<id>("debugDescription")}};

constinit StaticList<objc_method, 1, Declaration> copying_methods = {
    .entries = {declare<id, _NSZone*>("copyWithZone:")}};

constexpr protocol_t builtin_protocol(const char* name, method_list_t* required,
                                      method_list_t* optional, property_list_t* properties) {
  protocol_t protocol = {};
  protocol.name = name;
  protocol.methods[0][0] = required;
  protocol.methods[1][0] = optional;
  protocol.instance_properties = properties;
  protocol.size = sizeof protocol;
  return protocol;
}

constinit protocol_t nsobject_protocol = builtin_protocol(
    "NSObject", &required_methods.header, &optional_methods.header, &nsobject_properties.header);
constinit protocol_t nscopying_protocol =
    builtin_protocol("NSCopying", &copying_methods.header, nullptr, nullptr);

[[gnu::used, gnu::section("objc_protolist"),
  gnu::aligned(8)]] constinit protocol_t* listed_protocols[] = {&nsobject_protocol,
                                                                &nscopying_protocol};

}  // namespace

constinit StaticList<objc_property, 4> nsobject_properties = {
    .entries = {
        {"hash", "TQ,R"},
        {"superclass", "T#,R"},
        {"description", "T@\"NSString\",R,C"},
        {"debugDescription", "T@\"NSString\",R,C"},
    }};

constinit OneProtocol adopts_nsobject = {.protocol = &nsobject_protocol};
constinit OneProtocol adopts_nscopying = {.protocol = &nscopying_protocol};

DECLARE_CLASS(Protocol)
DEFINE_CLASS(Protocol, NSObject, protocol_t)
IMMORTAL_METHODS(INSTANCE_METHOD, Protocol)

}  // namespace nanozone::objc
