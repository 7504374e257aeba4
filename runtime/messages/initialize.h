// +initialize is sent once, superclass first, before any other message. Meanwhile the thread
// that sent it may use the class, and all others wait.
#pragma once

#include "classes/class.h"

namespace nanozone::objc {

// Takes a realized class or metaclass.
void initialize_class(Class cls);

// In a forked child: a +initialize that another thread was running starts again, as pthread_once's
// routine would.
void abandon_other_threads_initializers_locked();

}  // namespace nanozone::objc
