# Without -fno-builtin the compiler would merge malloc and memset into calloc, and drop pairs.
bench_workloads = executable('workloads',
  'calls.cpp', 'main.cpp', 'start.cpp', 'structures.cpp', 'sweeps.cpp', 'threads.cpp', 'tides.cpp',
  'zones.cpp',
  include_directories: public_includes,
  pie: true,
  cpp_args: ['-fno-builtin-malloc', '-fno-builtin-calloc', '-fno-builtin-realloc',
             '-fno-builtin-free', '-fsized-deallocation'],
  dependencies: [benchmark_dep, dependency('threads')])
