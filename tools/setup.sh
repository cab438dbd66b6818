# Shared by the scripts in tools/ and by .ci/run. Sourcing it sets $root, and defines the steps that they have in common.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

is_debian_12() {
  [[ -r /etc/os-release ]] && (. /etc/os-release && [[ ${ID-} == debian && ${VERSION_ID-} == 12 ]])
}

# Installs those of the given Debian 12 packages that are missing.
install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2; return 1; }
}

# choose ARRAY [NAME...]: narrows the array to those names, if there are any. Exits if one is not in it.
choose() {
  local -n choices=$1
  local name
  for name in "${@:2}"; do
    [[ " ${choices[*]} " == *" $name "* ]] && continue
    echo "There is no $name. Choose from: ${choices[*]}" >&2
    exit 2
  done
  (($# == 1)) || choices=("${@:2}")
}

# configure PRESET TESTING: installs what a build needs, and prepares build/PRESET. TESTING is ON or OFF.
configure() {
  local packages=(g++ cmake ninja-build libboost-context1.81-dev libboost-program-options1.81-dev)
  [[ $2 == OFF ]] || packages+=(catch2 libssl-dev python3)
  if is_debian_12; then install_packages "${packages[@]}"; fi
  quietly cmake -S "$root" --preset "$1" -DBUILD_TESTING="$2" -DERRAND_BUILD_TOOLS=ON "${@:3}" && return
  echo "errand needs a C++20 compiler (GCC 12 or Clang 16), CMake 3.25, Ninja and Boost 1.81 (Context and" \
    "Program_options), or newer ones. The tests also need Catch2. Install what is missing, and try again." >&2
  return 1
}
