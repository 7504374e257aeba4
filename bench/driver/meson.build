footprint_program = get_variable('footprint', [])
bench_driver = executable('bench',
  'charts.cpp', 'main.cpp', 'programs.cpp', 'scores.cpp', 'suites.cpp', 'tables.cpp',
  cpp_args: [
    '-DBENCH_SOURCES="@0@"'.format(meson.project_source_root() / 'bench'),
    '-DBENCH_WORKLOADS="@0@"'.format(bench_workloads.full_path()),
    '-DBENCH_FOOTPRINT="@0@"'.format(is_variable('footprint') ? footprint.full_path() : ''),
  ],
  dependencies: comparison_dep,
  override_options: tool_options)

# Everything that scripts/bench needs.
alias_target('bench-programs', bench_driver, bench_workloads, malloc_probe, footprint_program,
  nanozone_shared)

if is_variable('command_tests')
  test('bench', find_program(meson.project_source_root() / 'tests/command/bench.sh'),
    args: [nanozone_command, bench_driver, bench_workloads], kwargs: command_tests)
endif
