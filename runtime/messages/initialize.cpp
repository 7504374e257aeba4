#include "messages/initialize.h"

#include <climits>

#include "classes/methods.h"
#include "classes/tree.h"
#include "messages/send.h"

namespace nanozone::objc {
namespace {

struct Initializer {
  const void* thread;
  bool returned;  // but the superclass's +initialize, which led to this one, has not
};

constinit HashMap<Class, Initializer> initializers;
constinit Condition initializer_finished;
constinit unsigned waiting_threads = 0;

void mark_initialized_locked(Class cls) {
  initializers.erase(cls);
  cls->set_locked(class_rw_t::kInitialized);
  publish_traits_locked(cls);
  if (initializers.size() == 0) return;
  for (Class child = cls->rw()->first_subclass; child; child = child->rw()->next_sibling)
    if (initializers.get(child).returned) mark_initialized_locked(child);
}

// Ends the initialization however +initialize ends, by an exception too.
struct Finisher {
  Class cls;

  ~Finisher() {
    Guard guard(runtime_lock);
    if (cls->superclass && !cls->superclass->is_initialized()) {
      initializers[cls].returned = true;
      return;
    }
    mark_initialized_locked(cls);
    if (waiting_threads) initializer_finished.wake(INT_MAX);
  }
};

// Waits for any other thread. True if it falls to this one to send +initialize.
bool claim_locked(Class cls) {
  while (!cls->is_initialized()) {
    Initializer& initializer = initializers[cls];
    if (!initializer.thread) {
      initializer.thread = current_thread();
      return true;
    }
    if (initializer.thread == current_thread() || initializer.returned) break;
    ++waiting_threads;
    initializer_finished.wait(runtime_lock);
    --waiting_threads;
  }
  return false;
}

}  // namespace

void initialize_class(Class cls) {
  if (cls->is_initialized()) return;
  cls = cls->rw()->instance_class;
  if (cls->superclass) initialize_class(cls->superclass);

  IMP imp = nullptr;
  {
    Guard guard(runtime_lock);
    if (!claim_locked(cls)) return;
    if (Method method = find_method_locked(cls->metaclass, "initialize"_sel))
      imp = method_imp_locked(method);
  }
  const Finisher finisher = {cls};
  if (imp) call(imp, cls->as_object(), "initialize"_sel);
}

void abandon_other_threads_initializers_locked() {
  waiting_threads = 0;
  initializers.erase_if([](const auto& entry) {
    return entry.value.thread != current_thread() && !entry.value.returned;
  });
}

}  // namespace nanozone::objc
