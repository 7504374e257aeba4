# How other projects find the libraries. The pkg-config files are made beside their libraries.

# As in nanozone.pc: under --as-needed, Meson's default, a program that names no symbol of the
# library would lose it.
meson.override_dependency('nanozone', declare_dependency(
  dependencies: nanozone_dep,
  link_args: '-Wl,--push-state,--no-as-needed,@0@,--pop-state'.format(nanozone_shared.full_path())))

# Not through Meson's cmake module, which needs CMake itself.
foreach file : ['nanozone-config.cmake', 'nanozone-config-version.cmake']
  configure_file(input: file + '.in', output: file,
    configuration: {
      'VERSION': meson.project_version(),
      'POINTER_SIZE': cpp.sizeof('void*'),
      'LIBDIR': get_option('prefix') / get_option('libdir'),
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
      'OBJC_FLAGS': ';'.join(get_variable('objc_flags', [])),
    },
    install_dir: get_option('libdir') / 'cmake' / 'nanozone')
endforeach
