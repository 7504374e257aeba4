#include "helpers/deepbind_plugin.h"

#include <malloc.h>

extern "C" const blackbox::PluginCalls plugin_calls = {malloc, memalign, realloc, free};
