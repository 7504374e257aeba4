// The slow half of a message send.
#pragma once

#include "classes/class.h"

namespace nanozone::objc {

// Null if the class has no such method, even after its resolver was asked.
IMP resolved_imp(Class cls, SEL selector);
// The same without the resolver, for the messages that the runtime sends only if they are handled.
IMP existing_imp(Class cls, SEL selector);

// The object's class, realized. The object may be a class that has never been used.
Class realized_class_of(id object);

[[noreturn]] void report_unrecognized_selector(id receiver, SEL selector);

// Tells the send routines how to save vector registers.
void detect_processor_features();

}  // namespace nanozone::objc
