#!/usr/bin/env bash
# The single-quoted programs are for the shells that nanozone starts.
# shellcheck disable=SC2016
nanozone=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"

# The library is loaded, ahead of other preloads.
exits 0 "$nanozone" run -- cat /proc/self/maps
prints 'libnanozone\.so'
LD_PRELOAD=$FIXTURES/no-malloc.so exits 0 "$nanozone" run -- printenv LD_PRELOAD
prints '^/[^:]*/libnanozone\.so[^:]*:.*/no-malloc\.so$'

# Arguments, input and status pass untouched, with or without "--".
for separator in -- --debug; do
  exits 0 "$nanozone" run "$separator" printf '<%s>' '' 'a b' '[x,y]' --stats -h -- report ++ -
  prints_only '<><a b><[x,y]><--stats><-h><--><report><++><->'
done
exits 0 "$nanozone" run cat <<<'some input'
prints_only 'some input'

# --leaks keeps a parent process, which must be as transparent as none.
for mode in --debug --leaks; do
  exits 42 "$nanozone" run "$mode" -- sh -c 'exit 42'
  exits 143 "$nanozone" run "$mode" -- sh -c 'kill -TERM $$'
  mkfifo ready
  "$nanozone" run "$mode" -- bash -c 'trap "exit 7" USR1; echo >ready; while :; do sleep 0.02; done' \
    2>/dev/null &
  read -r <ready
  rm ready
  kill -USR1 $!
  status=0
  wait $! || status=$?
  exits 0 test "$status" = 7
done

exits 0 "$nanozone" run --stats --debug --limit '1.5 gib' --profile heap -- env
for setting in Stats=1 Scribble=1 GuardEdges=1 Limit=1610612736 "Profile=$(pwd -P)/heap"; do
  prints "^Malloc$setting$"
done
exits 134 "$nanozone" run --limit 16M -- "$FIXTURES/sites"
prints bad_alloc

line=$(grep -n '// leaked' "$here/fixtures/sites.cpp" | cut -d: -f1)
TMPDIR=$PWD exits 0 "$nanozone" run --leaks -- "$FIXTURES/sites" leak
prints 'process [0-9]+ leaked 12288 bytes in 3 blocks'
prints "shop::lose\(\) +/.*/fixtures/sites\.cpp:$line$"
exits 1 compgen -G 'nanozone-*'
exits 0 "$nanozone" run --leaks -- "$FIXTURES/sites"
prints_only 'nanozone: no leaks in 1 process'
exits 137 "$nanozone" run --leaks -- sh -c 'kill -KILL $$'
prints 'not checked for leaks: a signal ended it'

# Nor does a reader that has gone change the status, or leave the folder behind.
mkfifo gone
TMPDIR=$PWD exits 42 bash -o pipefail -c '"$0" run --leaks -- sh -c "read _ <gone; exit 42" 2>&1 |
  { exec <&-; echo >gone; }' "$nanozone"
exits 1 compgen -G 'nanozone-*'

# A signal that the program sends to its own group does not come back a second time.
exits 0 setsid -w "$nanozone" run --leaks -- bash -c 'trap "echo caught" USR1; kill -USR1 0; sleep 0.2'
exits 0 grep -c caught <<<"$output"
prints_only 1

# Programs that take no preload are run all the same.
exits 0 "$nanozone" run -- "$FIXTURES/static"
prints 'static is statically linked'
printf '#! %s argument\n' "$FIXTURES/static" >script
chmod +x script
exits 0 "$nanozone" run -- ./script
prints 'static is statically linked'
cp /bin/true foreign
printf '\2\0' | dd of=foreign bs=1 seek=18 conv=notrunc status=none # e_machine: SPARC
output=$("$nanozone" run -- ./foreign 2>&1 || true)
prints 'foreign is built for another architecture'
cp /usr/bin/id privileged
chmod u+s privileged
exits 0 "$nanozone" run -- ./privileged -u
prints_only "$UID"
# Only root can give a file away, and only some mounts honour the bit.
if chown 65534 privileged 2>/dev/null && chmod u+s privileged && [[ $(./privileged -u) == 65534 ]]; then
  exits 0 "$nanozone" run -- ./privileged
  prints "privileged is setuid"
fi

exits 127 "$nanozone" run -- no-such-program
prints 'no-such-program: command not found'
printf '#!/bin/sh\r\n' >script
exits 127 "$nanozone" run -- ./script
prints "its interpreter '/bin/sh\?'"
chmod -x script
exits 126 "$nanozone" run -- ./script
prints 'Permission denied'
exits 126 "$nanozone" run -- "$PWD"
prints 'Is a directory'

exits 125 "$nanozone" run
prints 'name a program'
exits 125 "$nanozone" run --stat -- true
prints 'no option --stat'
exits 125 "$nanozone" run --limit lots -- true
prints "not 'lots'"
exits 125 "$nanozone" run --profile= echo true
prints 'profile= needs a value'
exits 0 "$nanozone" run echo --profile=
prints_only --profile=
exits 125 "$nanozone" run --profile absent/heap -- true
prints 'cannot write absent/heap.*No such file'
exits 125 "$nanozone"
prints 'compare'
