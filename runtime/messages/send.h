// Sending messages from C++.
#pragma once

#include <objc/message.h>

#include "classes/isa.h"
#include "classes/selectors.h"

namespace nanozone::objc {

template <class Result = id, class... Arguments>
[[gnu::always_inline]] inline Result send(id receiver, SEL selector, Arguments... arguments) {
  return reinterpret_cast<Result (*)(id, SEL, Arguments...)>(objc_msgSend)(receiver, selector,
                                                                           arguments...);
}

template <class Result = id, class... Arguments>
[[gnu::always_inline]] inline Result send(Class receiver, SEL selector, Arguments... arguments) {
  return send<Result>(reinterpret_cast<id>(receiver), selector, arguments...);
}

// Calls a method that takes no arguments, and ignores its result.
inline void call(IMP imp, id receiver, SEL selector) {
  reinterpret_cast<void (*)(id, SEL)>(imp)(receiver, selector);
}

}  // namespace nanozone::objc
