# Only clang has libFuzzer. The core is compiled again, so that it alone guides the search.
if cpp.get_id() == 'clang'
  calls_fuzzer = executable('calls_fuzzer', 'calls_fuzzer.cpp',
    link_with: [unit_harness, static_library('fuzzed_core', core_sources,
      include_directories: core_includes,
      cpp_args: core_args + '-fsanitize=fuzzer-no-link',
      build_by_default: false)],
    link_args: '-fsanitize=fuzzer',
    dependencies: unit_base,
    build_by_default: false)

  if get_option('b_sanitize').contains('address')
    test('calls', calls_fuzzer,
      args: ['-seed=1', '-runs=2000', '-max_len=512', '-len_control=0'],
      suite: 'fuzz',
      timeout: 300)
  endif
endif
