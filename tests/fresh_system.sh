# shellcheck shell=bash
# What scripts/test-package runs as root in a fresh Debian, with perflet.deb and rate.o in /tmp.
set -Eeuo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
cd /tmp

install() {
  DEBIAN_FRONTEND=noninteractive apt-get install -qq "$@" >install.log 2>&1 ||
    { cat install.log && false; }
}

# expect PATTERN COMMAND...
expect() {
  "${@:2}" >output.txt
  grep -qE "$1" output.txt || { cat output.txt && false; }
}

# An installed Debian has its security archive, where clang 22 is. debootstrap leaves that out.
sed -i 'p; s/ bookworm /-security bookworm-security /' /etc/apt/sources.list

echo "Without what the package recommends:"
apt-get update -qq
install --no-install-recommends ./perflet.deb
[[ -z $(dpkg-query -W | grep -E 'clang|llvm' || true) ]]
perflet test
expect '^skipped compiler.*clang is not installed' perflet test compiler
expect 'calls in all' perflet record -e rate.o -- ls /usr
perflet flamegraph -e cpu-clock -- bash -c 'for ((i = 0; i < 100000; ++i)); do :; done'
expect 'execute_command' perflet report

echo "With it:"
install "$(dpkg-deb --field perflet.deb Recommends)" sudo
perflet test | tee checks.txt
expect '^passed  native-hooks' cat checks.txt

echo "The README's example, as an ordinary user:"
useradd --create-home --shell /bin/bash user
echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
readme=/usr/share/doc/perflet/README.md
# shellcheck disable=SC2016
{
  sed -n '/^```c$/,/^```$/{/^```$/q;/^```/!p}' $readme >/home/user/failed_opens.c
  grep -m1 -A1 '^sudo perflet record -e failed_opens.c' $readme >/home/user/example.sh
}
expect 'sys_exit_openat: 0xfffffffffffffffe' su - user -c 'bash -e example.sh'

apt-get purge -qq perflet >/dev/null
[[ -z $(find /usr -name '*perflet*') ]]
echo "The package works."
