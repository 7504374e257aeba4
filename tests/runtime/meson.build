# Name: the group and the compiler, as `run` takes them, and flags.
runtime_tests = {
  'language-clang14-O0': ['language', 'clang-14', '-O0'],
  'language-clang14-O2': ['language', 'clang-14', '-O2'],
  'language-clang19-O0': ['language', 'clang-19', '-O0'],
  'language-clang19-O2': ['language', 'clang-19', '-O2'],
  'images-bfd': ['images', 'clang', '-O0', '-fuse-ld=bfd', '-Wl,-z,now,-z,relro,-z,ibtplt'],
  'images-gold': ['images', 'clang-19', '-O2', '-fuse-ld=gold', '-fno-plt'],
  'images-lld': ['images', 'clang-19', '-O0', '-fuse-ld=lld'],
  'images-lld-lto': ['images', 'clang', '-O0', '-fuse-ld=lld', '-flto'],
  'api-c': ['c', 'gcc', '-std=gnu99'],
  'api-c++': ['c', 'g++', '-xc++'],
  'exports': ['exports', 'clang'],
  'examples': ['examples', 'clang'],
  'races-tsan': ['sanitizer', 'clang-19', '-fsanitize=thread'],
}

foreach name, arguments : runtime_tests
  test(name, find_program('run'),
    args: [meson.global_build_root(), arguments],
    depends: runtime_shared,
    suite: 'runtime',
    timeout: 300)
endforeach
