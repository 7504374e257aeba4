#!/usr/bin/env bash
# A setgid program takes no options.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/expect.sh
source "$here/../support/expect.sh"

cp "$STATIC_SCENES" program
# That takes the right to give a file to another group, and a file system that honours the bit.
{ chgrp 65534 program && chmod g+s program && ./program is_secure; } || exit 77
exits 0 env MallocStats=1 MallocHelp=1 MallocLimit=bad ./program nothing
prints_only ''
chmod g-s program
exits 0 env MallocStats=1 ./program nothing
prints 'bytes in use'
