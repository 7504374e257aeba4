# shellcheck shell=bash
# Shared by the scripts beside it. Everything here prints to stderr only.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# install_packages LIST...: installs what is missing of the named files in scripts/packages/.
install_packages() {
  local list package missing=() sudo=()
  command -v dpkg-query >/dev/null || return 0
  for list in "$@"; do
    while read -r package; do
      grep -qx installed <(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null) ||
        missing+=("$package")
    done < <(grep -v -e '^#' -e '^$' "$root/scripts/packages/$list.txt")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "nanozone: installing ${missing[*]}${sudo[*]:+ (through sudo)}" >&2
  "${sudo[@]}" apt-get update -qq >&2 </dev/null
  mapfile -t missing < <(offered_packages "${missing[@]}")
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# Some lists name versions that only some releases have; the tests that need those are skipped.
offered_packages() {
  local package
  for package in "$@"; do
    # No pipe: grep stops reading at the match, which under pipefail would count as a failure.
    if grep -q 'Candidate: [0-9]' <(LC_ALL=C apt-cache policy "$package"); then
      echo "$package"
    else
      echo "nanozone: this system does not offer $package" >&2
    fi
  done
}

# configure DIRECTORY [MESON OPTION...]: sets up a build folder unless it is there already.
configure() {
  local directory=$1
  shift
  [[ -f $directory/build.ninja ]] || meson setup "$directory" "$root" "$@" >&2 </dev/null
}

# build_quietly TARGET FOLDER [MESON OPTION...]: builds TARGET in build/, and speaks only of failure.
# If build/ was set up before the packages for FOLDER were there, it is set up again with the options.
build_quietly() {
  local target=$1 folder=$2 log
  shift 2
  if [[ ! -d $root/build/$folder ]]; then
    echo "nanozone: building in $root/build" >&2
    [[ ! -f $root/build/build.ninja ]] || set -- --reconfigure "$@"
    log=$(meson setup "$root/build" "$root" "$@" 2>&1 </dev/null) || { echo "$log" >&2; exit 125; }
  fi
  log=$(ninja -C "$root/build" "$target" 2>&1 </dev/null) || { echo "$log" >&2; exit 125; }
}
