# `make demo` and `make test` install what they need; tools/setup says what that is.

export PATH := $(CURDIR)/.tools/go/bin:$(CURDIR)/.tools/bin:$(PATH)

MANIFEST ?= examples/bench.json

.PHONY: build install demo test lint cross bench bench-bril bench-accuracy bench-cover test-repairs scale fuzz models clean setup-build setup-run setup-test setup-models

build: setup-build
	go build -o bin/whet ./cmd/whet

install: setup-run
	go install ./cmd/whet

demo: setup-run build
	bin/whet report examples/sunlight.c -o bin/sunlight.html --rate 1999
	@echo "Open bin/sunlight.html to see all this beside the source."

test: setup-test lint cross
	go test ./...

lint: setup-test
	golangci-lint run
	$(CC) -fsyntax-only -Wall -Wextra -Werror internal/bril/toir/runtime/bril.c internal/cover/instrument/c/runtime.c
	$(CC) -fsyntax-only -Wall -Wextra -Werror -D_GNU_SOURCE -Iinternal/cuda/include -Iinternal/cuda/kernel/support \
		internal/cuda/cudart/c/*.c internal/cuda/kernel/support/*.c
	cat internal/profile/sampler/c/*.c | $(CC) -fsyntax-only -Wall -Wextra -Werror -D_GNU_SOURCE -Iinternal/profile/sampler/c -x c -
	tsc --project internal/report

# Only compiling and running need x86-64 Linux.
cross: setup-build
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/whet
	GOOS=linux GOARCH=arm64 go build -o /dev/null ./cmd/whet

bench: setup-run build
	go run ./tools/bench -whet bin/whet $(BENCHFLAGS) "$(MANIFEST)"

# Counts instructions, so its figures are the same on every machine.
bench-bril: setup-build
	go test ./internal/bril/optimize -count 1 -v -run '^TestBenchmarks$$' | grep -v '^=== \|--- PASS'

# The judge and its corpus are not part of the project; docs/improve.md says what they are.
bench-accuracy: setup-test build
	tools/accuracy.py bin/whet ../shared $(POINTS)

bench-cover: setup-test build
	go run ./tools/coverbench -whet bin/whet $(COVERFLAGS)

# Every unstable and sound program, of which `make test` takes a few.
test-repairs: setup-test
	go test ./internal/accuracy/repair -count 1 -all

scale: setup-run build
	go run ./tools/scale -whet bin/whet $(SCALEFLAGS)

fuzz: setup-test build
	go run ./tools/fuzz -whet bin/whet $(FUZZFLAGS)

# Needs LLVM 22, whose scheduling data the tables come from.
models: setup-models
	go run ./tools/models

clean:
	rm -rf bin .tools

setup-build setup-run setup-test setup-models:
	@tools/setup $(@:setup-%=%)
