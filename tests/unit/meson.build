# The core without libc's names, on a fake kernel. These also run under the sanitizers and qemu.

unit_base = declare_dependency(
  include_directories: [include_directories('.'), core_includes],
  dependencies: dependency('threads'))

unit_harness = static_library('unit_harness',
  'harness/contents.cpp', 'harness/fake_kernel.cpp', 'harness/model.cpp',
  dependencies: unit_base)

unit = executable('unit',
  'harness/isolation.cpp',
  'faults_test.cpp',
  'fill_history_test.cpp',
  'model_test.cpp',
  'os_test.cpp',
  'pages_test.cpp',
  'policies_test.cpp',
  'shards_test.cpp',
  'slabs_test.cpp',
  'support_test.cpp',
  'zones_test.cpp',
  link_with: [unit_harness, core],
  dependencies: [unit_base, catch2_dep],
  override_options: ['optimization=0'])

# Optimized, since it searches many states.
interleavings = executable('interleavings', 'interleavings_test.cpp',
  dependencies: [unit_base, catch2_dep])

foreach group : ['os', 'support', 'pages', 'slabs', 'zones', 'model', 'faults']
  test(group, unit, args: '[' + group + ']~[threads]', suite: 'unit', timeout: 300)
endforeach
test('threads', unit, args: '[threads]', suite: 'unit', timeout: 300)
test('interleavings', interleavings, suite: 'unit', timeout: 300)
