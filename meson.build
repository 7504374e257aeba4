project('nanozone', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'])

cpp = meson.get_compiler('cpp')
pkgconfig = import('pkgconfig')
public_includes = include_directories('allocator/include')
