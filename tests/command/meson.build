if catch2.found()
  test('units', executable('units', 'units.cpp',
      dependencies: [profile_dep, catch2_dep], override_options: ['optimization=0']),
    suite: 'command')
endif

fixtures = [
  executable('sites', 'fixtures/sites.cpp', override_options: ['optimization=2', 'debug=true']),
  executable('dotted-names', 'fixtures/dotted_names.c', override_options: ['optimization=0', 'debug=false']),
  executable('static', 'fixtures/takes_address.c', link_args: '-static'),
  executable('fixed-address', 'fixtures/takes_address.c', c_args: '-fno-pie', link_args: '-no-pie'),
  executable('own-malloc', 'fixtures/takes_address.c', 'fixtures/forwarder.c', export_dynamic: true),
  executable('linked', 'fixtures/takes_address.c', link_with: nanozone_shared),
  shared_module('forwarder', 'fixtures/forwarder.c', name_prefix: ''),
  shared_module('no-malloc', 'fixtures/takes_address.c', name_prefix: ''),
]

command_tests = {
  'suite': 'command',
  'timeout': 120,
  'depends': fixtures + [malloc_probe, nanozone_shared],
  'env': {'FIXTURES': meson.current_build_dir()},
}
foreach name : ['run', 'compare', 'report']
  test(name, find_program(name + '.sh'), args: nanozone_command, kwargs: command_tests)
endforeach
