#!/bin/sh
# What the scripts that get a real model have in common. Each sets $cache, and reads this at the top of the checkout.
: "${cache:?}"
PATH=$cache/programs/bin:$PATH
mkdir -p "$cache"

has() { command -v "$1" >/dev/null; }

# Usage: get_program PROGRAM PACKAGE ADVICE, where the package is conda-forge's.
get_program() {
	if ! has "$1" && has micromamba; then
		micromamba create --yes --quiet --prefix "$cache/programs" --channel conda-forge "$2" </dev/null >&2
	fi
	has "$1" || { echo "$3" >&2 && exit 1; }
}

# A model is converted again when the converter has changed.
edition() { cat internal/testbed/ggml/* | cksum | cut -d' ' -f1; }

# Usage: get_files MODEL, with a line of input for each file: its SHA-256 and its name. They go into $draft, a new folder.
get_files() {
	.ci/install curl:curl
	draft=$(mktemp -d "$cache/draft.XXXXXX")
	trap 'rm -rf "$draft"' EXIT
	while read -r sum file; do
		curl --fail --silent --show-error --location --retry 3 --output "$draft/$file" "${HF_ENDPOINT:-https://huggingface.co}/$1/resolve/main/$file"
		echo "$sum  $draft/$file" | sha256sum --check --quiet
	done
}
