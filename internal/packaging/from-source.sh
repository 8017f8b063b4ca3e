#!/bin/sh
# Builds the checkout and installs it. Only the install needs root. Arguments go to "aromba install".
set -eu
cd "$(dirname "$0")/../.."

fail() {
	printf 'make install: %s\n' "$1" >&2
	exit 1
}

as_root=
if [ "$(id -u)" -ne 0 ]; then
	command -v sudo >/dev/null || fail "installing needs root, and there is no sudo; run this again as root"
	as_root=sudo
fi

# sudo resets the PATH, so the usual places are tried too. Inside the checkout, an older Go may fetch a newer one.
needed=$(sed -n 's/^go //p' go.mod)
found="none is on the PATH"
[ -z "${SUDO_USER:-}" ] || found="$found that sudo sets (without sudo, this uses your own)"
go=
for candidate in "$(command -v go || :)" /usr/local/go/bin/go /usr/lib/go-*/bin/go /snap/bin/go; do
	[ -x "$candidate" ] || continue
	version=$("$candidate" env GOVERSION 2>/dev/null || GOTOOLCHAIN=local "$candidate" env GOVERSION || :)
	if printf '%s\n' "go$needed" "$version" | sort -VC; then
		go=$candidate
		break
	fi
	found="$candidate is ${version:-older}"
done
[ -n "$go" ] || fail "building needs Go ${needed%.0} or later, but $found; get it from https://go.dev/dl/, or install the .deb, which needs no Go"

# A new folder holds nothing stale, and leaves nothing of root's in the checkout. /tmp may be noexec.
release=$(mktemp -d "$PWD/.install-XXXXXX")
trap 'rm -rf "$release"' EXIT
trap 'exit 1' HUP INT TERM
echo "Building Aromba, which takes a few minutes the first time."
# Stamping would run git, which refuses a checkout of another user's.
PATH=$(dirname "$go"):$PATH GOFLAGS="$("$go" env GOFLAGS) -buildvcs=false" make --no-print-directory build BIN="${release##*/}"

[ -t 0 ] || set -- --yes "$@"
$as_root "$release/aromba" install "$@"
