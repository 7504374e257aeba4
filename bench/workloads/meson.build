# Without -fno-builtin the compiler would merge malloc and memset into calloc, and drop pairs.
bench_workloads = executable('workloads',
  'calls.cpp', 'main.cpp', 'structures.cpp', 'threads.cpp',
  cpp_args: ['-fno-builtin-malloc', '-fno-builtin-calloc', '-fno-builtin-realloc',
             '-fno-builtin-free'],
  dependencies: [benchmark_dep, dependency('threads')])
