// Brings the C++ library into a process that started without it.
#include "helpers/new_failure.h"

extern "C" void check_new_in_plugin() { blackbox::check_new_failures(); }
