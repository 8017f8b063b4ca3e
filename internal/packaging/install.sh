#!/bin/sh
# Installs Aromba from a release's tarball. It checks the publisher's signature on the manifest, and
# the tarball against the manifest, before it unpacks or runs anything.
#
#   curl -fsSL HOST/install.sh | sudo sh
#   sudo sh install.sh [--from URL|FOLDER] [--version VERSION] [options of "aromba install"]

# A shell reads up to the closing brace before it runs any of this, so a cut-off download does nothing.
{
	set -eu
	export LC_ALL=C

	key='@KEY@'
	host='@HOST@'
	# A build with no publisher has no key and no manifest, and lists its tarballs here.
	built='@BUILT@'

	max_text=16384

	fail() {
		printf 'install.sh: %s\n' "$1" >&2
		exit "${2:-1}"
	}

	refuse() { fail "$1; nothing was installed. Fetch the files again, and if this lasts, tell the publisher"; }

	has() { command -v "$1" >/dev/null; }

	read_source() {
		case $from in
		http://* | https://*)
			if has curl; then
				curl --fail --silent --show-error --location --proto =http,https --connect-timeout 30 --speed-limit 1000 --speed-time 30 "$from/$1"
			else
				wget --no-verbose --tries=1 --timeout=30 --output-document=- "$from/$1"
			fi
			;;
		*) cat -- "$from/$1" ;;
		esac
	}

	# fetch NAME LIMIT makes the private copy that is both checked and used.
	fetch() {
		rm -f "$work/failed"
		{ read_source "$1" 2>"$work/errors" || : >"$work/failed"; } | head -c "$(($2 + 1))" >"$work/$1" ||
			fail "cannot write to $work; make room there, or set TMPDIR"
		[ "$(wc -c <"$work/$1")" -le "$2" ] || refuse "$1 is longer than $2 bytes"
		[ ! -e "$work/failed" ]
	}

	need() { fetch "$@" || fail "cannot get $from/$1 ($(tail -n 1 "$work/errors")); try again, or name another place with --from"; }

	# The second way is minisign's own scheme: Ed25519 over a BLAKE2b hash, with the key behind a DER header.
	is_signed() {
		if has minisign; then
			minisign -V -P "$key" -m "$work/manifest.txt"
			return
		fi
		printf '\060\052\060\005\006\003\053\145\160\003\041\000' >"$work/key"
		echo "$key" | base64 -d | tail -c 32 >>"$work/key"
		sed -n 2p "$work/manifest.txt.minisig" | base64 -di | tail -c 64 >"$work/signature"
		openssl dgst -blake2b512 -binary -out "$work/hash" "$work/manifest.txt" &&
			openssl pkeyutl -verify -rawin -pubin -keyform DER -inkey "$work/key" -sigfile "$work/signature" -in "$work/hash"
	}

	read_manifest() {
		has minisign || openssl pkeyutl -help 2>&1 | grep -q -e -rawin ||
			fail 'checking the signature needs minisign or OpenSSL 3; run "apt-get install openssl"'
		need manifest.txt $max_text
		need manifest.txt.minisig $max_text
		if ! is_signed >/dev/null 2>&1; then
			! grep -q "$(printf '\r')" "$work/manifest.txt" || refuse "manifest.txt was saved with Windows line endings, so its signature does not fit"
			refuse "manifest.txt is not signed with the publisher's key, $key"
		fi
		[ "$(head -n 1 "$work/manifest.txt")" = "aromba manifest 1" ] || refuse "manifest.txt is not a manifest that this script can read"
		expires=$(sed -n 's/^expires //p' "$work/manifest.txt")
		[ "$(date +%s)" -lt "$(date -d "$expires" +%s)" ] ||
			fail "the manifest expired at $expires; correct this server's clock, or fetch a newer manifest"
		echo "The manifest is signed with the publisher's key, $key."
	}

	# choose sets version, size, hash and name to those of the highest release that can be had.
	choose() {
		fetch rollout.txt $max_text || : >"$work/rollout.txt"
		while read -r word version architecture size hash; do
			name=aromba-$version-linux-$architecture
			if [ "$word $architecture" != "tarball $machine" ] || [ "${wanted:-$version}" != "$version" ]; then
				continue
			elif [ -z "$wanted" ] && grep -w halted "$work/rollout.txt" | grep -qwF "$version"; then
				echo "The publisher has halted $version."
			elif [ ! -d "$from" ] || [ -f "$from/$name.tar.gz" ]; then
				return
			fi
		done <"$work/manifest.txt"
		fail "$from has no release for this machine; it needs aromba-${wanted:-VERSION}-linux-$machine.tar.gz"
	}

	make_work() {
		trap 'rm -rf "$work"' EXIT
		trap 'exit 1' HUP INT TERM
		work=$(mktemp -d)
		install -m 700 /dev/null "$work/probe"
		if [ ! -x "$work/probe" ]; then # mounted noexec
			rm -rf "$work"
			work=$(mktemp -d /opt/.aromba-XXXXXX)
		fi
	}

	from='' wanted='' work=''
	left=$#
	while [ $left -gt 0 ]; do
		word=$1
		shift
		left=$((left - 1))
		case $word in
		--from=*) from=${word#*=} ;;
		--version=*) wanted=${word#*=} ;;
		--from | --version)
			[ $left -gt 0 ] || fail "$word needs a value; see --help" 2
			if [ "$word" = --from ]; then from=$1; else wanted=$1; fi
			shift
			left=$((left - 1))
			;;
		-h | --help)
			echo 'Usage: sudo sh install.sh [--from URL|FOLDER] [--version VERSION] [options of "aromba install"]'
			exit
			;;
		*) set -- "$@" "$word" ;;
		esac
	done

	[ "$(id -u)" = 0 ] || fail "installing needs root; run this again with sudo"
	# dpkg knows what the programs are, where uname knows only the kernel.
	case $(uname -s)/$(dpkg --print-architecture 2>/dev/null || uname -m) in
	Linux/amd64 | Linux/x86_64) machine=amd64 ;;
	Linux/arm64 | Linux/aarch64) machine=arm64 ;;
	*) fail "releases are for Linux on amd64 and arm64, and this machine is neither; use one that is" ;;
	esac

	piped=true
	case $0 in *.sh) piped=false ;; esac
	if [ -z "$from" ] && ! $piped; then
		for beside in "$(dirname -- "$0")"/aromba-*-linux-*.tar.gz; do
			[ ! -f "$beside" ] || from=$(dirname -- "$0")
		done
	fi
	from=${from:-$host}
	from=${from%/}
	case $from in
	'') fail "this build has no release host; put its tarball beside this script, or name its place with --from" ;;
	http://* | https://*) has curl || has wget || fail 'downloading needs curl or wget; run "apt-get install curl"' ;;
	*) [ -d "$from" ] || fail "$from is neither a folder nor an http(s) address; name the place that holds the tarball" 2 ;;
	esac

	make_work
	if [ -n "$key" ]; then
		read_manifest
		lister="the manifest"
	else
		echo "This build is NOT SIGNED, so nothing shows who made it, and it will not update itself."
		echo "$built" >"$work/manifest.txt"
		lister="this script"
	fi
	choose
	need "$name.tar.gz" "$size"
	[ "$(wc -c <"$work/$name.tar.gz") $(sha256sum <"$work/$name.tar.gz")" = "$size $hash  -" ] ||
		refuse "$name.tar.gz does not have the size and hash that $lister lists"
	echo "$name.tar.gz has the size and hash that $lister lists."

	tar --extract --gzip --touch --no-same-owner --file "$work/$name.tar.gz" --directory "$work" ||
		fail "cannot unpack into $work; make room there, or set TMPDIR"
	if $piped && [ -t 1 ] && (: </dev/tty) 2>/dev/null; then
		exec </dev/tty
	fi
	[ -t 0 ] || set -- --yes "$@"
	"$work/$name/aromba" install "$@"
	exit
}
