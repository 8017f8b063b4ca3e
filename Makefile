# Every program is linked statically: the Worker's cell holds no libraries.
export CGO_ENABLED = 0

BIN = bin
export AROMBA_BIN = $(abspath $(BIN))

# What the tools and the tests run, as PROGRAM:PACKAGE.
RUN_NEEDS = ps:procps ss:iproute2 bwrap:bubblewrap
TEST_NEEDS = $(RUN_NEEDS) wat2wasm:wabt setpriv:util-linux oathtool:oathtool setfattr:attr python3:python3 \
	mkfs.ext4:e2fsprogs setcap:libcap2-bin mount:mount git:git minisign:minisign curl:curl wget:wget openssl:openssl \
	espeak-ng:espeak-ng opusenc:opus-tools
C_NEEDS = clang:clang wasm-ld:lld wasi-libc libclang-rt-dev-wasm32
SYSTEM_NEEDS = debootstrap:debootstrap qemu-system-x86_64:qemu-system-x86 nsenter:util-linux findmnt:util-linux node:nodejs npm:npm man:man-db zsh:zsh fish:fish chromium:chromium

# Cargo builds outside the checkout. It goes by file times, so each checkout has its own folder.
CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/aromba
CRATES = sdk/rust examples/failed-logins host/testdata/conformance/rust
test-rust lint-rust: export CARGO_TARGET_DIR = $(CACHE)/cargo$(CURDIR)
test test-race test-system test-rust lint-rust fuzz bench: export PATH := $(CACHE)/rust/bin:$(PATH)

.PHONY: build programs run test test-limits test-race test-rust test-c lint-rust test-system soak fuzz eval bench install dist clean

build: programs
	@$(BIN)/aromba skill bundle skills $(BIN)
	@$(BIN)/aromba manual $(BIN)

programs:
	@go build -trimpath -ldflags=-s -o $(BIN)/ ./cmd/...

run: build
	@.ci/install $(RUN_NEEDS) || true
	@$(BIN)/aromba try

# Many tests run the built programs, whose changes Go's cache of results cannot see.
test: build test-rust test-c
	@.ci/install $(TEST_NEEDS)
	go test -count=1 -skip '^TestEdges' ./...

# Tries limits at and just past their edges, with 1 GiB of memory and two minutes of processor time for each package.
test-limits: build
	go test -count=1 -exec 'prlimit --data=1073741824 --cpu=120' -run '^TestEdges' $$(grep -rl --include='*_test.go' '^func TestEdges' . | xargs dirname | sort -u)

# Both kinds of test under the race detector, as are the programs that keep running. It needs the C library, so that is linked in.
test-race: build
	@.ci/install $(TEST_NEEDS) gcc:gcc libc6-dev
	@rm -rf $(BIN)-race && cp -a $(BIN) $(BIN)-race
	CGO_ENABLED=1 go build -race -trimpath -tags netgo,osusergo -ldflags='-s -linkmode=external -extldflags=-static' -o $(BIN)-race/ \
		./cmd/aromba-warden ./cmd/aromba-worker ./cmd/aromba-relay ./cmd/aromba-dashboard
	AROMBA_BIN=$(AROMBA_BIN)-race CGO_ENABLED=1 go test -race -trimpath -tags netgo,osusergo -vet=off -count=1 -timeout 40m ./...

# Where Rust or C cannot be had, these say how to get it. Only CI then fails.
test-rust:
	@.ci/rust $(CACHE)/rust || exec test -z "$$CI"; \
	for crate in $(filter-out host/%,$(CRATES)); do cargo test --quiet --offline --manifest-path $$crate/Cargo.toml || exit; done

test-c:
	@.ci/install $(C_NEEDS) libc6-dev || exec test -z "$$CI"; \
	mkdir -p $(CACHE) && cd examples/backup-age && clang -Wall -Wextra -Werror *.c test/test.c -o $(CACHE)/c.test && $(CACHE)/c.test

lint-rust:
	@.ci/rust $(CACHE)/rust clippy rustfmt
	@for crate in $(CRATES); do (cd $$crate && cargo fmt --check && \
		cargo clippy --quiet --offline --all-targets -- -D warnings && \
		cargo clippy --quiet --offline --lib --target wasm32-unknown-unknown -- -D warnings) || exit; done

# These boot a throwaway Debian, so they need root. The first run downloads it to the user's cache.
test-system: build
	@.ci/install $(SYSTEM_NEEDS)
	go test -count=1 -timeout 70m -tags system -run '^TestSystem' ./cmd/aromba

# Mixed load for an hour, while things break. See docs/testing.md.
LENGTH = 1h
SEED = $(shell date +%s)
soak: build
	go test -C cmd/aromba -v -timeout 0 -tags system -run '^TestSystemSoak$$' -length $(LENGTH) -seed $(SEED)

# Each fuzz test in turn, or those whose name has ONLY in it. What fails is left in the package's testdata, as a test.
FUZZTIME = 10m
fuzz: build
	@git grep -o '^func Fuzz\w*' | grep '$(ONLY)' | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "./$$(dirname $$file)" || exit; done

# Puts ten staged faults to the model that is set, and prints its score. See docs/eval.md.
eval: build
	@.ci/install $(SYSTEM_NEEDS)
	@go test -C cmd/aromba -timeout 3h -tags system -run '^TestEval$$' -eval

bench: build
	@go run -C cmd/bench . $(ONLY)

# OPTIONS go to "aromba install".
install:
	@internal/packaging/from-source.sh $(OPTIONS)

# A publisher adds KEYS=FOLDER. See docs/getting.md.
VERSION = $(shell sed -n 's/^var Version = "\(.*\)"/\1/p' internal/wire/message.go)
ARCH = amd64 arm64
DIST = dist
dist:
	@go run -trimpath -buildvcs=false ./cmd/aromba-release build $(if $(KEYS),--keys '$(KEYS)') --dist '$(DIST)' $(ARCH:%=--arch %) $(VERSION)
	@for arch in $(ARCH); do internal/packaging/make-deb.sh '$(DIST)'/aromba-$(VERSION)-linux-$$arch.tar.gz || exit; done

clean:
	rm -rf bin bin-race dist
