// A plugin that is opened with RTLD_DEEPBIND, and so binds to libc's functions before a preload's.
#pragma once

#include <dlfcn.h>

#include <cstddef>

#include "harness/loader.h"

namespace blackbox {

struct PluginCalls {
  void* (*malloc)(size_t);
  void* (*memalign)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void (*free)(void*);
};

// By default the plugin's blocks are glibc's own.
inline const PluginCalls& open_deepbind_plugin(decltype(open_library)* open = open_library_unseen) {
  void* plugin = open(built_file("deepbind-plugin.so"), RTLD_LOCAL | RTLD_DEEPBIND);
  return *static_cast<const PluginCalls*>(find_symbol(plugin, "plugin_calls"));
}

}  // namespace blackbox
