// A selector is the address of the one registered copy of its name.
#pragma once

#include <objc/runtime.h>

#include <span>
#include <string_view>

#include "support/lock.h"

namespace nanozone::objc {

// The selectors that the runtime sends or watches. They are registered before all others, so
// their addresses are constants.
inline constexpr char kKnownSelectors[] =
    "alloc\0allocWithZone:\0init\0dealloc\0class\0"
    "retain\0release\0autorelease\0retainCount\0allowsWeakReference\0retainWeakReference\0"
    ".cxx_construct\0.cxx_destruct\0load\0initialize\0"
    "resolveInstanceMethod:\0resolveClassMethod:\0forwardingTargetForSelector:\0"
    "doesNotRecognizeSelector:\0copy\0copyWithZone:\0mutableCopyWithZone:\0description\0"
    "UTF8String\0bytes\0length\0initWithBytes:length:\0";

struct KnownSelector {
  size_t offset;
  operator SEL() const {
    return reinterpret_cast<SEL>(const_cast<char*>(kKnownSelectors + offset));
  }
};

// Does not compile for a name that is not in the list.
consteval KnownSelector operator""_sel(const char* name, size_t length) {
  size_t offset = 0;
  while (kKnownSelectors + offset != std::string_view(name, length))
    offset += std::string_view(kKnownSelectors + offset).size() + 1;
  return {offset};
}

inline bool is_known_selector(SEL selector) {
  return reinterpret_cast<uintptr_t>(selector) - reinterpret_cast<uintptr_t>(kKnownSelectors) <
         sizeof kKnownSelectors;
}

// Turns names that live for ever into selectors, in place.
void register_selectors(std::span<SEL> references);
void register_selectors(std::span<objc_method> methods);

void selectors_at_fork(ForkPhase phase);

}  // namespace nanozone::objc
