# Programs that know only libc's interface, and get the allocator by LD_PRELOAD.

# No call may be optimised away, and clang must declare the sized forms of delete.
blackbox_args = ['-fno-builtin', '-fsized-deallocation']
blackbox_includes = include_directories('.')
blackbox_base = declare_dependency(
  compile_args: blackbox_args,
  include_directories: blackbox_includes,
  dependencies: dependency('threads'))

blackbox_checks = declare_dependency(
  dependencies: blackbox_base,
  link_with: static_library('checks',
    'harness/check.cpp', 'harness/loader.cpp', 'harness/seccomp.cpp',
    cpp_args: '-fno-exceptions',
    dependencies: blackbox_base))

blackbox_cases = declare_dependency(
  dependencies: blackbox_checks,
  link_with: static_library('cases', 'harness/cases.cpp', dependencies: blackbox_base))

blackbox_helpers = [
  executable('bare', 'helpers/bare.cpp',
    cpp_args: '-fno-exceptions', link_language: 'c', dependencies: blackbox_checks),
  executable('replaced-new', 'helpers/replaced_new.cpp', dependencies: blackbox_checks),
  shared_module('cpp-plugin', 'helpers/cpp_plugin.cpp',
    name_prefix: '', dependencies: blackbox_checks),
  shared_module('deepbind-plugin', 'helpers/deepbind_plugin.cpp',
    name_prefix: '', dependencies: blackbox_base),
  shared_module('wrappers', 'helpers/wrappers.cpp',
    name_prefix: '', cpp_args: ['-fno-exceptions', '-U_FILE_OFFSET_BITS'],
    dependencies: blackbox_checks),
]

static_program = static_library('static-program', 'helpers/static_program.cpp',
  include_directories: public_includes, dependencies: blackbox_base)
static_link = ['-static', '-Wl,-z,max-page-size=65536']
blackbox_helpers += [
  executable('static-glibc',
    link_whole: static_program, link_args: static_link, dependencies: blackbox_checks),
  executable('static-nanozone',
    link_whole: static_program, link_with: nanozone_static,
    link_args: static_link + '-Wl,--undefined=nanozone_owner', dependencies: blackbox_checks),
]

compatibility = executable('compatibility',
  'compatibility/cliffs.cpp',
  'compatibility/cpp.cpp',
  'compatibility/deepbind.cpp',
  'compatibility/edges.cpp',
  'compatibility/entry_points.cpp',
  'compatibility/fork.cpp',
  'compatibility/kernels.cpp',
  'compatibility/limits.cpp',
  'compatibility/main.cpp',
  'compatibility/side_effects.cpp',
  'compatibility/start_up.cpp',
  'compatibility/threads.cpp',
  dependencies: blackbox_cases)
misuse = executable('misuse', 'misuse/faults.cpp', 'misuse/false_alarms.cpp',
  dependencies: blackbox_cases)
footprint = executable('footprint', 'footprint/main.cpp', 'footprint/scenarios.cpp',
  dependencies: blackbox_cases)

# Their runner starts itself again, which an emulator cannot follow: see scripts/check-aarch64.
if meson.is_cross_build()
  subdir_done()
endif

preload = ['--preload', nanozone_shared]
# Each case has a time-out of its own.
blackbox_test = {'protocol': 'tap', 'timeout': 0, 'depends': blackbox_helpers}

foreach kind : ['entry-points', 'edges', 'c++', 'fork', 'threads', 'start-up', 'side-effects',
                'limits', 'kernels', 'deepbind', 'cliffs']
  test(kind, compatibility, args: [preload, kind], suite: 'blackbox', kwargs: blackbox_test)
  test(kind + ' on glibc', compatibility, args: kind, suite: 'blackbox', kwargs: blackbox_test)
endforeach
test('misuse', misuse, args: preload, suite: 'blackbox', kwargs: blackbox_test)
test('footprint', footprint, args: preload, suite: 'blackbox', kwargs: blackbox_test)

test('large heaps', compatibility, args: [preload, 'slow/'], suite: 'slow', kwargs: blackbox_test)
test('large heaps on glibc', compatibility, args: 'slow/', suite: 'slow', kwargs: blackbox_test)
foreach group : ['long-run', 'variant', 'tenfold', 'minute']
  test('footprint ' + group, footprint,
    args: [preload, 'slow/' + group], suite: 'slow', kwargs: blackbox_test)
endforeach
