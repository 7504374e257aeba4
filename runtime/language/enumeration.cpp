// for...in needs only this from the runtime.
#include "classes/isa.h"

using namespace nanozone::objc;

static constinit std::atomic<void (*)(id)> mutation_handler = nullptr;

void objc_enumerationMutation(id collection) {
  if (auto* handler = mutation_handler.load()) return handler(collection);
  fatal("collection <%s: %p> was mutated while being enumerated", object_getClassName(collection),
        static_cast<void*>(collection));
}

void objc_setEnumerationMutationHandler(void (*handler)(id)) { mutation_handler = handler; }
