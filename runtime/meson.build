runtime_sources = files(
  'support/lock.cpp',
  'support/report.cpp',
  'classes/cache.cpp',
  'classes/class_pair.cpp',
  'classes/images.cpp',
  'classes/methods.cpp',
  'classes/realize.cpp',
  'classes/selectors.cpp',
  'classes/tree.cpp',
  'messages/initialize.cpp',
  'messages/lookup.cpp',
  'messages/send_x86_64.S',
  'objects/associations.cpp',
  'objects/autorelease.cpp',
  'objects/create.cpp',
  'objects/destroy.cpp',
  'objects/retain.cpp',
  'objects/weak.cpp',
  'language/block_imps.cpp',
  'language/blocks.cpp',
  'language/enumeration.cpp',
  'language/exceptions.cpp',
  'language/properties.cpp',
  'language/synchronized.cpp',
  'reflection/class_api.cpp',
  'reflection/class_search.cpp',
  'reflection/ivar_api.cpp',
  'reflection/method_api.cpp',
  'reflection/property_api.cpp',
  'reflection/protocol_api.cpp',
  'reflection/type_encodings.cpp',
  'foundation/NSData.cpp',
  'foundation/NSNumber.cpp',
  'foundation/NSObject.cpp',
  'foundation/NSString.cpp',
  'foundation/Protocol.cpp',
  'foundation/format.cpp',
  'foundation/functions.cpp',
  'foundation/unicode.cpp',
  'process/load.cpp',
)

runtime_includes = include_directories('include')

# Not -Bsymbolic: a non-PIC executable has its own copy of some of this library's data, and its own
# address for a function such as _objc_msgForward.
runtime_shared = shared_library('nanozone-objc', runtime_sources,
  include_directories: [runtime_includes, public_includes],
  dependencies: [nanozone_dep, dependency('threads'), cpp.find_library('dl', required: false)],
  cpp_args: ['-fno-strict-aliasing', '-fno-plt', '-fno-semantic-interposition',
             '-falign-functions=32', '-Wno-psabi'],
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  gnu_symbol_visibility: 'inlineshidden',
  # The built-in classes' method lists are assembler directives, which must stay in their files.
  override_options: ['b_lto=false', 'unity=off'],
  version: meson.project_version(),
  install_rpath: '$ORIGIN',
  install: true)

install_subdir('include', install_dir: get_option('includedir') / 'nanozone-objc',
  strip_directory: true)

# With the header forced in, even an image whose files include nothing is registered.
objc_flags = ['-fobjc-runtime=macosx-10.15', '-fblocks', '-fobjc-weak', '-includeobjc/objc-image.h']

pkgconfig.generate(runtime_shared,
  name: 'nanozone-objc-c',
  description: 'The Objective-C runtime on nanozone, for C and C++',
  subdirs: 'nanozone-objc',
  requires: 'nanozone')
pkgconfig.generate(
  name: 'nanozone-objc',
  description: 'The Objective-C runtime on nanozone',
  version: meson.project_version(),
  extra_cflags: objc_flags,
  libraries: '-lm',  # part of the C library where Objective-C programs come from
  requires: 'nanozone-objc-c')

nanozone_objc_c_dep = declare_dependency(link_with: runtime_shared,
  include_directories: runtime_includes, dependencies: nanozone_dep)
meson.override_dependency('nanozone-objc-c', nanozone_objc_c_dep)
meson.override_dependency('nanozone-objc',
  declare_dependency(compile_args: objc_flags, dependencies: nanozone_objc_c_dep))
