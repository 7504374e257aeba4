# Real programs and other people's tests, which must give the same results as on glibc.
compare = find_program('compare')

foreach job : ['python', 'compiler', 'git', 'sqlite', 'node', 'redis', 'cpython', 'stress']
  test(job, compare, args: [nanozone_shared, job], suite: 'programs', timeout: 180)
endforeach
foreach job : ['compiler', 'cpython', 'stress']
  test(job + ' at length', compare,
    args: [nanozone_shared, job + '_at_length'], suite: 'slow', timeout: 600)
endforeach
