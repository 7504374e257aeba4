// What happens when an image's constructor runs: start-up, registration and +load.
#define OBJC_DEFINES_CLASSES  // gives this library the same table and constructor as any image

#include <dlfcn.h>
#include <objc/objc-arc.h>
#include <pthread.h>
#include <strings.h>

#include <algorithm>
#include <array>

#include "classes/images.h"
#include "classes/methods.h"
#include "classes/realize.h"
#include "language/fork.h"
#include "messages/initialize.h"
#include "messages/lookup.h"
#include "objects/associations.h"
#include "objects/autorelease.h"
#include "objects/destroy.h"
#include "objects/weak.h"

namespace nanozone::objc {
namespace {

// In lock order: the program's code may run under the first three, and take any later lock.
template <ForkPhase kPhase>
void at_fork() {
  if (kPhase == ForkPhase::kChild) abandon_other_threads_initializers_locked();
  properties_at_fork(kPhase);
  associations_at_fork(kPhase);
  weak_references_at_fork(kPhase);
  monitors_at_fork(kPhase);
  counts_at_fork(kPhase);
  hold_across_fork(runtime_lock, kPhase);
  selectors_at_fork(kPhase);
}

bool is_switched_on(const char* variable) {
  const char* value = secure_getenv(variable);
  std::string_view word = value ? value : "";
  constexpr std::string_view kSpace = " \t\r\n";
  word.remove_prefix(std::min(word.find_first_not_of(kSpace), word.size()));
  word = word.substr(0, word.find_last_not_of(kSpace) + 1);
  const auto is = [&](std::string_view other) {
    return word.size() == other.size() && strncasecmp(word.data(), other.data(), word.size()) == 0;
  };
  if (std::ranges::any_of(std::array{"yes", "y", "true", "on", "1"}, is)) return true;
  if (std::ranges::none_of(std::array{"", "no", "n", "false", "off", "0"}, is))
    warn("ignoring %s=%s: expected YES or NO", variable, value);
  return false;
}

void start_runtime() {
  detect_processor_features();
  set_up_pools();
  zombies_enabled = is_switched_on("NSZombieEnabled");
  pthread_atfork(at_fork<ForkPhase::kPrepare>, at_fork<ForkPhase::kParent>,
                 at_fork<ForkPhase::kChild>);
}

// +load is called directly, and only the one in this list, so that a class and each of its
// categories get their own.
void call_load(Class cls, method_list_t* class_methods) {
  IMP imp;
  {
    Guard guard(runtime_lock);
    Method method = find_in_list(class_methods, "load"_sel);
    if (!method) return;
    imp = method_imp_locked(method);
  }
  void* pool = objc_autoreleasePoolPush();
  call(imp, cls->as_object(), "load"_sel);
  objc_autoreleasePoolPop(pool);
}

void load_class(Class cls) {
  if (!cls) return;
  {
    Guard guard(runtime_lock);
    realize_locked(cls);
    if (cls->has(class_rw_t::kLoaded)) return;
    cls->set_locked(class_rw_t::kLoaded);
  }
  load_class(cls->superclass);
  call_load(cls, cls->metaclass->ro()->methods);
}

}  // namespace

// Called by the constructor in <objc/objc-image.h>. The first call is for this library, which
// every other image depends on.
extern "C" OBJC_VISIBLE void _objc_loadImage(Image* image) {
  const bool is_runtime = !first_image();
  if (is_runtime) start_runtime();
  if (!load_acquire(image->path)) register_images(image);
  // Selectors, methods and classes point into the image, so it must outlast any dlclose.
  if (!is_runtime && *image->path) dlopen(image->path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);

  for (Class cls : image->classes_with_load.span()) load_class(cls);
  for (Category category : image->categories_with_load.span()) {
    load_class(category->cls);
    if (category->cls) call_load(category->cls, category->class_methods);
  }
}

}  // namespace nanozone::objc
