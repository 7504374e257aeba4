# Unoptimized, because the framework takes far longer to compile than to run.
catch2_dep = declare_dependency(
  include_directories: include_directories('..'),
  link_with: static_library('catch_main', 'catch_main.cpp',
    dependencies: catch2,
    override_options: ['optimization=0']),
  dependencies: catch2)
