# Not part of nanozone's build: a project that has nanozone in its subprojects/.
project('consumer', 'c')

nanozone = dependency('nanozone')
executable('names_no_symbol', 'names_no_symbol.c', dependencies: nanozone)
executable('uses_zones', 'uses_zones.c', dependencies: nanozone)
