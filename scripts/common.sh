# shellcheck shell=bash disable=SC2034
# What the scripts share: the Debian packages that they need, and how to build.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

# Peers and guest kernels are slow to make, so all of a user's checkouts share them.
dev_cache=${XDG_CACHE_HOME:-$HOME/.cache}/perflet-dev

# GCC 16, CMake 4.4 and Node.js 26 are newer than Debian 12's, and must be on the PATH already.
build_packages=(
  ninja-build pkg-config clang-22
  libbpf-dev libelf-dev zlib1g-dev libzstd-dev libtraceevent-dev
  libdw-dev libzydis-dev llvm-22-dev libxxhash-dev libgtest-dev libgmock-dev librapidcheck-dev
  robin-map-dev libdeflate-dev liblzma-dev libprotozero-dev
)
test_packages=(
  python3-pytest linux-perf strace bpftrace bpftool sudo util-linux mount gcc-12
  binutils clang-14 lld-22 mold golang-go rustc systemtap-sdt-dev libc6-dbg
  libdebuginfod1 procps dwz llvm-22 chromium chromium-driver python3-selenium
  default-jdk-headless make man-db bash-completion zsh dpkg-dev file locales
)
perf_packages=(
  g++-12 make flex bison python3 xz-utils libunwind-dev libiberty-dev
  libssl-dev
)
guest_packages=(qemu-system-x86 busybox-static cpio kmod xz-utils)
sanitizer_packages=(libclang-rt-22-dev)
lint_packages=(git bpftool clang-format-22 clang-tidy-22 shellcheck black flake8 mypy)

say() {
  echo "${0##*/}: $*" >&2
}

# Installs those of the named packages that are missing.
require() {
  local missing sudo=()
  mapfile -t missing < <(
    printf '%s\n' "$@" | sort -u |
      grep -vxFf <(dpkg-query -Wf '${Status} ${Package}\n' | sed -n 's/.* ok installed //p')
  )
  ((${#missing[@]})) || return 0

  say "installing ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
} </dev/null >&2

# Whether root is working, through sudo, in the invoking user's checkout.
in_sudo_users_checkout() {
  ((EUID == 0)) && [[ $(stat -c %u "$checkout") == "${SUDO_UID-}" ]]
}

# Runs a command that writes to the checkout, which must stay usable without sudo.
as_owner() {
  if in_sudo_users_checkout; then
    setpriv --reuid "$SUDO_UID" --regid "$SUDO_GID" --init-groups "$@"
  else
    "$@"
  fi
}

# configure PRESET [CMAKE_OPTION...]
configure() {
  as_owner cmake -S "$checkout" --preset "$@" >/dev/null
}

# build PRESET TARGET: silent when there is nothing to do. The lock is for pipelines such as
# `scripts/run record -o - | scripts/run script`.
build() {
  local directory=$checkout/build/$1
  flock 9
  [[ -f $directory/build.ninja ]] || configure "$1"
  NINJA_STATUS='[%f/%t] ' as_owner ninja -C "$directory" -j "$(nproc)" "$2" | show_progress "$1"
} </dev/null >&2 9<"$checkout"

# Reduces Ninja's output to its diagnostics, and a dot for each step.
show_progress() {
  local line open_line=
  while IFS= read -r line; do
    case $line in
      'ninja: Entering directory'* | 'ninja: no work to do.' | '[0/'* | '-- '*) ;;
      '['[0-9]*/*)
        [[ $open_line ]] || printf 'building perflet (%s) ' "$1"
        printf .
        open_line=$'\n'
        ;;
      *)
        printf '%s%s\n' "$open_line" "$line"
        open_line=
        ;;
    esac
  done
  printf %s "$open_line"
}

# cached NAME FUNCTION: makes $dev_cache/NAME unless it is there. FUNCTION runs in a scratch
# directory and fills `result`, which appears in the cache whole or not at all.
cached() (
  mkdir -p "$dev_cache"
  exec 9>"$dev_cache/.$1.lock"
  flock 9
  [[ -d $dev_cache/$1 ]] && exit

  scratch=$(mktemp -d "$dev_cache/.$1.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  mkdir result
  "$2" >&2
  mv result "$dev_cache/$1"
)

# Unpacks a Debian package into a directory, without installing it.
unpack() {
  # Apt's own unprivileged user cannot reach the cache, and would warn.
  apt-get download -qq -o APT::Sandbox::User=root "$1"
  dpkg -x "$1"_*.deb "$2"
}

# Runs the unit tests and the host's end-to-end tests: test_on_host PRESET [PYTEST_ARGUMENT...]
test_on_host() {
  ctest --preset "$1" --parallel "$(nproc)"
  /usr/bin/python3 -m pytest --build="build/$1" "${@:2}"
}
