core_includes = [public_includes, include_directories('.')]

# Everything but the seam to the kernel, which tests replace, and libc's names, which are in LD_PRELOAD/.
core_sources = files(
  'os/memory.cpp',
  'os/process.cpp',
  'support/lock.cpp',
  'support/options.cpp',
  'support/report.cpp',
  'support/shard.cpp',
  'pages/free_spans.cpp',
  'pages/huge_page_advice.cpp',
  'pages/metadata.cpp',
  'pages/page_heap.cpp',
  'pages/page_heap_shard.cpp',
  'pages/page_map.cpp',
  'pages/window.cpp',
  'slabs/chain.cpp',
  'slabs/fill_history.cpp',
  'slabs/free_mark.cpp',
  'slabs/heap.cpp',
  'slabs/magazine.cpp',
  'slabs/run.cpp',
  'slabs/run_cache.cpp',
  'slabs/shared_allowance.cpp',
  'slabs/shared_lists.cpp',
  'slabs/slab.cpp',
  'slabs/thread_cache.cpp',
  'slabs/threads.cpp',
  'zones/callbacks.cpp',
  'zones/default_zone.cpp',
  'zones/helper_zone.cpp',
  'zones/lifecycle.cpp',
  'zones/logger.cpp',
  'zones/ownership.cpp',
  'zones/registry.cpp',
  'zones/registry_api.cpp',
  'zones/zone.cpp',
  'zones/zone_api.cpp',
  'zones/zone_names.cpp',
  'diagnostics/diagnostics_api.cpp',
  'diagnostics/ended_threads.cpp',
  'diagnostics/heap_walk.cpp',
  'diagnostics/interceptor.cpp',
  'diagnostics/introspection.cpp',
  'diagnostics/leaks.cpp',
  'diagnostics/limits.cpp',
  'diagnostics/process_memory.cpp',
  'diagnostics/profile.cpp',
  'diagnostics/session.cpp',
  'diagnostics/stacks.cpp',
  'diagnostics/statistics.cpp',
  'diagnostics/stopped_threads.cpp',
  'diagnostics/tracker.cpp',
)
kernel_source = files('os/kernel.cpp')

# Nothing may need libstdc++, which a distribution's default assertions would.
core_args = ['-fno-exceptions', '-fno-rtti', '-fasynchronous-unwind-tables', '-fno-plt',
             '-fno-tree-slp-vectorize',
             '-U_GLIBCXX_ASSERTIONS', '-D_GLIBCXX_NO_ASSERTIONS']

core = static_library('core', core_sources,
  include_directories: core_includes,
  cpp_args: core_args,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true)

install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
