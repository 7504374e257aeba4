# These programs spend their time waiting for others, and their libraries are slow to optimise.
tool_options = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

configure_file(output: 'configuration.h', configuration: {
  'NANOZONE_VERSION': '"@0@"'.format(meson.project_version()),
  'NANOZONE_BINDIR': '"@0@"'.format(get_option('prefix') / get_option('bindir')),
  'NANOZONE_LIBDIR': '"@0@"'.format(get_option('prefix') / get_option('libdir')),
})

malloc_probe = shared_module('malloc-probe', 'engine/malloc_probe.cpp',
  name_prefix: '',
  cpp_args: '-fno-exceptions',
  dependencies: cpp.find_library('dl', required: false),
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: get_option('libdir') / 'nanozone')

comparison_dep = declare_dependency(
  include_directories: '.',
  dependencies: command_deps,
  link_with: static_library('comparison',
    'engine/allocators.cpp',
    'engine/bar_chart.cpp',
    'engine/comparison.cpp',
    'engine/comparison_json.cpp',
    'engine/process.cpp',
    'engine/statistics.cpp',
    'support/elf_file.cpp',
    'support/environment.cpp',
    'support/files.cpp',
    'support/installation.cpp',
    'support/program.cpp',
    'support/svg.cpp',
    'support/text.cpp',
    dependencies: command_deps,
    override_options: tool_options))

profile_dep = declare_dependency(
  dependencies: comparison_dep,
  link_with: static_library('profile',
    'profile/debug_info.cpp',
    'profile/flame_graph.cpp',
    'profile/heap_profile.cpp',
    'profile/listings.cpp',
    'profile/stacks.cpp',
    dependencies: comparison_dep,
    override_options: tool_options))

nanozone_command = executable('nanozone',
  'main.cpp',
  'subcommands/compare.cpp',
  'subcommands/report.cpp',
  'subcommands/run.cpp',
  'subcommands/supervisor.cpp',
  dependencies: profile_dep,
  override_options: tool_options,
  install: true)

# Everything that scripts/run needs.
alias_target('command-programs', nanozone_command, malloc_probe, nanozone_shared)

install_man('man/nanozone.1', 'man/nanozone-compare.1', 'man/nanozone-report.1',
  'man/nanozone-run.1')
