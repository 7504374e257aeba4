project('nanozone', 'c', 'cpp',
  version: '0.1.1',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'])

cpp = meson.get_compiler('cpp')
pkgconfig = import('pkgconfig')
public_includes = include_directories('allocator/include')

# A project that embeds this one wants the libraries, unless it asks for more.
command_option = get_option('command').disable_auto_if(meson.is_subproject())
tests_option = get_option('tests').disable_auto_if(meson.is_subproject())
bench_option = get_option('bench').disable_auto_if(meson.is_subproject())

subdir('allocator')
subdir('LD_PRELOAD')

have_runtime = get_option('runtime').require(host_machine.cpu_family() == 'x86_64',
  error_message: 'the Objective-C runtime supports x86-64 only').allowed()
if have_runtime
  subdir('runtime')
  if tests_option.allowed()
    subdir('tests/runtime')
  endif
elif get_option('runtime').allowed()
  message('Leaving out the Objective-C runtime, which supports x86-64 only')
endif

subdir('LD_PRELOAD/package')

command_deps = []
have_command = true
foreach name : ['CLI11', 'fmt', 'nlohmann_json', 'libelf', 'libdw']
  command_deps += dependency(name, required: command_option, include_type: 'system')
  have_command = have_command and command_deps[-1].found()
endforeach
if have_command
  subdir('LD_PRELOAD/command')
endif

catch2 = dependency('catch2', required: tests_option, include_type: 'system')
if catch2.found()
  subdir('tests/support')
  subdir('tests/unit')
  subdir('tests/fuzz')
endif
if tests_option.allowed()
  subdir('tests/structure')
endif

# The sanitizers bring their own malloc, and these tests run what they build.
if not tests_option.disabled() and get_option('b_sanitize') == 'none'
  subdir('tests/blackbox')
endif
if not tests_option.disabled() and get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  subdir('tests/programs')
  subdir('tests/zones')
  if have_command
    subdir('tests/command')
  endif
endif

benchmark_dep = dependency('benchmark', required: bench_option, include_type: 'system')
if benchmark_dep.found() and have_command
  subdir('bench/workloads')
  subdir('bench/driver')
endif
