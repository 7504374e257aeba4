#include "messages/lookup.h"

#include "classes/cache.h"
#include "classes/realize.h"
#include "messages/initialize.h"
#include "messages/send.h"

namespace nanozone::objc {
namespace {

constinit void* forward_handlers[2] = {};  // the second is for results returned in memory

IMP null_if_forward(IMP imp) { return imp == objc_forward_from_cache ? nullptr : imp; }

// A miss is cached only once the resolver has declined. Nothing is cached until +initialize has
// returned, so that other threads' messages come here and wait for it.
IMP search_and_cache(Class cls, SEL selector, bool resolver_declined) {
  Guard guard(runtime_lock);
  realize_locked(cls);
  IMP imp = imp_for_cache_locked(cls, selector);
  if (cls->is_initialized() && (resolver_declined || imp != objc_forward_from_cache))
    fill_cache_locked(cls, selector, imp);
  return imp;
}

void ask_resolver(Class receiver, SEL resolver, SEL selector) {
  if (existing_imp(receiver->metaclass, resolver)) send<BOOL>(receiver, resolver, selector);
}

IMP lookUpImpOrForward(Class cls, SEL selector) {
  if (IMP imp = cached_imp(cls, selector)) return imp;
  if (IMP imp = null_if_forward(search_and_cache(cls, selector, false))) return imp;
  if (cls->is_metaclass()) {
    ask_resolver(cls->rw()->instance_class, "resolveClassMethod:"_sel, selector);
    if (IMP imp = existing_imp(cls, selector)) return imp;
  }
  ask_resolver(cls, "resolveInstanceMethod:"_sel, selector);
  return search_and_cache(cls, selector, true);
}

IMP method_implementation(Class cls, SEL selector, IMP forward) {
  if (!cls || !selector) return nullptr;
  initialize_class(realized(cls));
  IMP imp = resolved_imp(cls, selector);
  return imp ? imp : forward;
}

}  // namespace

IMP resolved_imp(Class cls, SEL selector) {
  return null_if_forward(lookUpImpOrForward(cls, selector));
}

IMP existing_imp(Class cls, SEL selector) {
  IMP imp = cached_imp(cls, selector);
  return null_if_forward(imp ? imp : search_and_cache(cls, selector, false));
}

Class realized_class_of(id object) {
  Class cls = class_of(object);
  if (!cls->is_realized()) [[unlikely]]
    realized(cls->is_metaclass() ? as_class(object) : cls);
  return cls;
}

void report_unrecognized_selector(id receiver, SEL selector) {
  Class cls = class_of(receiver);
  const bool is_class = cls->is_metaclass();
  fatal("%c[%s %s]: unrecognized selector sent to %s %p", is_class ? '+' : '-', cls->name(),
        sel_getName(selector), is_class ? "class" : "instance", static_cast<void*>(receiver));
}

// The send routines call or read what follows.
extern "C" {

constinit bool objc_has_xsave = false;

IMP objc_look_up_for_send(id receiver, SEL selector, Class cls) {
  if (!cls->is_initialized()) {
    if (is_in_memory(receiver)) realized_class_of(receiver);
    initialize_class(realized(cls));
  }
  return lookUpImpOrForward(cls, selector);
}

struct Redirection {
  id receiver;
  void* next;
};

Redirection objc_redirect_message(id receiver, SEL selector, bool stret) {
  Class cls = class_of(receiver);
  if (cls->has(class_rw_t::kZombie)) {
    fatal("-[%s %s]: message sent to deallocated instance %p", cls->name() + kZombiePrefix.size(),
          sel_getName(selector), static_cast<void*>(receiver));
  }
  if (existing_imp(cls, "forwardingTargetForSelector:"_sel)) {
    id target = send(receiver, "forwardingTargetForSelector:"_sel, selector);
    if (target && target != receiver)
      return {target, reinterpret_cast<void*>(stret ? objc_msgSend_stret : objc_msgSend)};
  }
  if (void* handler = load_acquire(forward_handlers[stret])) return {receiver, handler};
  if (existing_imp(cls, "doesNotRecognizeSelector:"_sel))
    send<void>(receiver, "doesNotRecognizeSelector:"_sel, selector);
  report_unrecognized_selector(receiver, selector);
}

}  // extern "C"

void detect_processor_features() { objc_has_xsave = has_xsave(); }

}  // namespace nanozone::objc

using namespace nanozone::objc;

IMP class_getMethodImplementation(Class cls, SEL name) {
  return method_implementation(cls, name, _objc_msgForward);
}

IMP class_getMethodImplementation_stret(Class cls, SEL name) {
  return method_implementation(cls, name, _objc_msgForward_stret);
}

BOOL class_respondsToSelector(Class cls, SEL name) {
  return cls && name && resolved_imp(cls, name);
}

void objc_setForwardHandler(void* handler, void* stret_handler) {
  store_release(forward_handlers[0], handler);
  store_release(forward_handlers[1], stret_handler);
}
