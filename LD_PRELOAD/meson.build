# With memset as a builtin, clang gives calloc a stack frame instead of a tail call.
entry_args = core_args + ['-fno-builtin-memset', '-fsized-deallocation', '-falign-functions=64']

entry_points = static_library('entry_points',
  'glibc_heap.cpp', 'loaded_library.cpp', 'malloc.cpp', 'malloc_extras.cpp', kernel_source,
  include_directories: core_includes,
  cpp_args: entry_args,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true)
library_objects = [core.extract_all_objects(recursive: false),
                   entry_points.extract_all_objects(recursive: false)]

# Linked as C, with a private copy of the unwinder, so that it needs libc alone.
# noseparate-code: two mappings fewer at every program's start.
# sort-section: see NZ_TABLE.
# nodelete: threads' destructors and live blocks outlast any dlclose.
nanozone_shared = shared_library('nanozone', 'dlopen.cpp', 'new_delete.cpp',
  objects: library_objects,
  include_directories: core_includes,
  cpp_args: entry_args,
  gnu_symbol_visibility: 'inlineshidden',
  link_language: 'c',
  link_args: ['-static-libgcc', '-Wl,-z,nodelete', '-Wl,-z,initfirst', '-Wl,-z,now',
              '-Wl,--exclude-libs,ALL', '-Wl,-z,noseparate-code', '-Wl,--sort-section=name',
              '-Wl,--version-script=' + meson.current_source_dir() / 'package/exports.map'],
  link_depends: 'package/exports.map',
  version: meson.project_version(),
  install: true)

# A program that links this uses its C++ library's new and delete, which call malloc.
nanozone_static = static_library('nanozone', objects: library_objects, install: true)

nanozone_dep = declare_dependency(
  include_directories: public_includes,
  link_with: nanozone_shared)

# A program may name no symbol of the library, and still mean it to serve malloc.
pkgconfig.generate(
  name: 'nanozone',
  description: 'A fast malloc with libmalloc\'s zone API',
  libraries: ['-L${libdir}', '-Wl,--push-state,--no-as-needed,-lnanozone,--pop-state'],
  libraries_private: ['-Wl,-u,malloc'])
