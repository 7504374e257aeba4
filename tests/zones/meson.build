# Programs that link the library and use its own interface.

zone_api = executable('api',
  'api/created.cpp', 'api/custom.cpp', 'api/inspection.cpp', 'api/misuse.cpp', 'api/watching.cpp',
  dependencies: [blackbox_cases, nanozone_dep],
  override_options: ['optimization=1'])
foreach kind : ['created', 'custom', 'inspection', 'misuse', 'watching']
  test(kind, zone_api, args: [preload, kind], suite: 'zones', protocol: 'tap', timeout: 0)
endforeach

with_shared = declare_dependency(dependencies: [nanozone_dep, dependency('threads')])
with_static = declare_dependency(
  include_directories: public_includes,
  link_with: nanozone_static,
  link_args: ['-static', '-Wl,-u,malloc'],
  dependencies: dependency('threads'))

# Without PIE the program has its own copy of the variable, which the library must use.
foreach name, build : {
  'pie': [with_shared, ['-fPIE'], ['-pie']],
  'no-pie': [with_shared, ['-fno-pie'], ['-no-pie']],
  'static': [with_static, [], []],
}
  test('logger ' + name, executable('logger-' + name, 'fixtures/logger.c',
      dependencies: build[0], c_args: build[1] + '-fno-builtin', link_args: build[2]),
    suite: 'zones')
endforeach

scene_build = {
  'sources': 'fixtures/scenes.c',
  'c_args': ['-fno-builtin', '-fomit-frame-pointer', '-fno-optimize-sibling-calls'],
  'override_options': ['optimization=2'],
}
scenes = executable('scenes', dependencies: with_shared, export_dynamic: true, kwargs: scene_build)
static_scenes = executable('scenes-static', dependencies: with_static, kwargs: scene_build)

zone_examples = []
foreach source : ['arena.c', 'cap.c', 'containers.cpp', 'logger.c', 'purgeable.c', 'walk.c', 'wrapper.c']
  foreach suffix, library : {'': with_shared, '-static': with_static}
    zone_examples += executable('example-' + source.split('.')[0] + suffix,
      '../../examples/zones' / source, c_args: '-Wno-unused-parameter', dependencies: library)
  endforeach
endforeach

foreach name : ['examples', 'headers', 'leaks', 'options', 'profile', 'secure', 'statistics']
  test(name, find_program(name + '.sh'),
    suite: 'zones',
    timeout: 120,
    depends: [scenes, static_scenes, zone_examples],
    env: {
      'EXAMPLES': meson.current_build_dir(),
      'LIBRARY': nanozone_shared.full_path(),
      'SCENES': scenes.full_path(),
      'STATIC_SCENES': static_scenes.full_path(),
    })
endforeach
