// @throw throws a C++ exception of type `id`, and C++'s personality routine does the unwinding.
// The types that clang emits for @catch clauses use the vtable below to match it by class.
#include <cxxabi.h>
#include <objc/objc-exception.h>
#include <unwind.h>

#include <exception>
#include <typeinfo>

#include "messages/lookup.h"
#include "objects/retain.h"

extern "C" _Unwind_Reason_Code __gxx_personality_v0(int, _Unwind_Action, _Unwind_Exception_Class,
                                                    _Unwind_Exception*, _Unwind_Context*);

namespace nanozone::objc {
namespace {

id unchanged(id exception) { return exception; }
int is_instance_of(Class cls, id exception) {
  return inherits_from(object_getClass(exception), cls);
}
void ignore(id) {}

constinit std::atomic<objc_exception_preprocessor> preprocessor = unchanged;
constinit std::atomic<objc_exception_matcher> matcher = is_instance_of;
constinit std::atomic<objc_uncaught_exception_handler> uncaught_handler = ignore;
constinit std::atomic<std::terminate_handler> previous_terminate_handler = nullptr;

// A root class other than NSObject need not have any method.
bool responds(id object, SEL selector) {
  return object && existing_imp(realized_class_of(object), selector);
}

void release_thrown(void* thrown) {
  id exception = *static_cast<id*>(thrown);
  if (responds(exception, "release"_sel)) release(exception);
}

[[noreturn]] void report_uncaught(id exception) {
  uncaught_handler.load()(exception);
  id description =
      responds(exception, "description"_sel) ? send(exception, "description"_sel) : nil;
  const char* text = send<const char*>(description, "UTF8String"_sel);
  fatal("terminating due to uncaught exception of class %s: %s", object_getClassName(exception),
        text ? text : "(no description)");
}

void terminate_handler() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  if (type && *type == typeid(id)) {
    try {
      throw;
    } catch (id exception) {
      report_uncaught(exception);
    }
  }
  if (std::terminate_handler previous = previous_terminate_handler) previous();
  abort();
}

// Not before the first throw, so that a program which has none keeps its handler to itself.
void install_terminate_handler() {
  static constinit std::atomic<bool> installed = false;
  if (installed) return;
  const std::terminate_handler previous = std::set_terminate(terminate_handler);
  if (previous != terminate_handler) previous_terminate_handler = previous;
  installed = true;
}

}  // namespace

// Clang lays out a @catch type as {objc_ehtype_vtable + 16, name, class}.
class CatchType : public std::type_info {
 public:
  ~CatchType() override;

  // For a thrown pointer, `*thrown` is the pointer itself.
  bool __do_catch(const std::type_info* thrown_type, void** thrown, unsigned) const override {
    return *thrown_type == typeid(id) && (!cls_ || matcher.load()(cls_, static_cast<id>(*thrown)));
  }

 private:
  Class cls_;  // null in the type for `id`
};

CatchType::~CatchType() = default;

}  // namespace nanozone::objc

using namespace nanozone::objc;

extern "C" {

// C++ has no name for a vtable; this is CatchType's, as the Itanium ABI mangles it.
extern const void* const objc_ehtype_vtable[3] OBJC_VISIBLE;
__asm__(".globl objc_ehtype_vtable\n.set objc_ehtype_vtable, _ZTVN8nanozone4objc9CatchTypeE");

struct CatchTypeLayout {
  const void* const* vtable;
  const char* name;
  Class cls;
};
OBJC_VISIBLE constinit CatchTypeLayout OBJC_EHTYPE_id = {objc_ehtype_vtable + 2, "id", nullptr};

OBJC_VISIBLE _Unwind_Reason_Code __objc_personality_v0(int version, _Unwind_Action actions,
                                                       _Unwind_Exception_Class exception_class,
                                                       _Unwind_Exception* exception,
                                                       _Unwind_Context* context) {
  return __gxx_personality_v0(version, actions, exception_class, exception, context);
}

}  // extern "C"

// Under other names, without `noreturn`, so that one can jump to the other. Each frame on the
// stack costs the unwinder a quarter of a throw's time.
void throw_cxx(void*, const std::type_info*, void (*)(void*)) __asm__("__cxa_throw") OBJC_VISIBLE;
void throw_object(id exception) __asm__("objc_exception_throw") OBJC_VISIBLE;

void throw_object(id exception) {
  install_terminate_handler();
  exception = preprocessor.load()(exception);
  if (responds(exception, "retain"_sel)) retain(exception);
  auto* thrown = static_cast<id*>(abi::__cxa_allocate_exception(sizeof(id)));
  *thrown = exception;
  throw_cxx(thrown, &typeid(id), release_thrown);
}

void objc_exception_rethrow() { abi::__cxa_rethrow(); }

id objc_begin_catch(void* unwind_exception) {
  return static_cast<id>(abi::__cxa_begin_catch(unwind_exception));
}

void objc_end_catch() { abi::__cxa_end_catch(); }

void objc_terminate() { std::terminate(); }

objc_exception_preprocessor objc_setExceptionPreprocessor(objc_exception_preprocessor function) {
  return preprocessor.exchange(function ? function : unchanged);
}

objc_exception_matcher objc_setExceptionMatcher(objc_exception_matcher function) {
  return matcher.exchange(function ? function : is_instance_of);
}

objc_uncaught_exception_handler objc_setUncaughtExceptionHandler(
    objc_uncaught_exception_handler function) {
  return uncaught_handler.exchange(function ? function : ignore);
}
