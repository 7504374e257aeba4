test('layers', find_program('layers_test.sh'), suite: 'structure')
test('hit path reader', find_program('hit_path_test.sh'), suite: 'structure')
test('package lists', find_program('packages_test.sh'), suite: 'structure')

if (host_machine.cpu_family() == 'x86_64' and get_option('buildtype') == 'release' and
    get_option('b_sanitize') == 'none' and not get_option('b_coverage'))
  hit_paths = find_program('hit_paths')
  hit_path_args = [nanozone_shared, meson.current_source_dir() /
                   'hit_paths.@0@-@1@.txt'.format(cpp.get_id(), cpp.version().split('.')[0])]
  test('hit paths', hit_paths, args: hit_path_args, suite: 'structure')
  run_target('rewrite-hit-paths', command: [hit_paths, hit_path_args, '--rewrite'])
endif
