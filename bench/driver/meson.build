bench_driver = executable('bench',
  'main.cpp', 'scores.cpp', 'suites.cpp', 'tables.cpp',
  cpp_args: '-DBENCH_WORKLOADS="@0@"'.format(bench_workloads.full_path()),
  dependencies: comparison_dep,
  override_options: tool_options)

# Everything that scripts/bench needs.
alias_target('bench-programs', bench_driver, bench_workloads, malloc_probe,
  get_variable('nanozone_shared', []))
