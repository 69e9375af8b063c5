# Every target installs environment.yml into .toolchain/ first, and uses nothing else but make and bash.
SHELL := bash
TOOLCHAIN ?= $(CURDIR)/.toolchain
PREFIX ?= $(HOME)/.local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
IN_TOOLCHAIN := PATH="$(TOOLCHAIN)/bin:$$PATH"
PYTHON := $(IN_TOOLCHAIN) PYTHONNOUSERSITE=1 "$(TOOLCHAIN)/bin/python"
WITH_GO := PATH="$(TOOLCHAIN)/go/bin:$$PATH" GOPATH="$(CURDIR)/build/go/path" GOCACHE="$(CURDIR)/build/go/cache" \
  CGO_ENABLED=0 GOTOOLCHAIN=local GOFLAGS="-buildvcs=false -modcacherw"
# The tests also run on the operators' own CRDs, and on those of PolicyReports, where directories of them are at hand.
export OPERATOR_CRDS ?= $(abspath $(wildcard ../shared/crds))
export REPORT_CRDS ?= $(abspath $(wildcard ../shared/report-crds))

.PHONY: build install package image-root demo playground test unit-test cli-test cluster-test sanitize fuzz bench lint format toolchain go etcd example-operator promtool configure clean
.NOTPARALLEL:

build: configure
	@$(IN_TOOLCHAIN) cmake --build build --parallel $(JOBS) --target ownerguard

demo: build
	@$(PYTHON) -m testbed.demo

playground: build
	@$(PYTHON) -m testbed.playground $(ARGS)

install: build
	@$(IN_TOOLCHAIN) cmake --install build --prefix "$(PREFIX)"

package: build
	@$(IN_TOOLCHAIN) cpack --config build/CPackConfig.cmake -B "$(or $(DESTINATION),build)"

image-root: build
	@$(IN_TOOLCHAIN) scripts/image-root "$(DESTINATION)"

test: unit-test cli-test cluster-test

unit-test: configure
	@$(IN_TOOLCHAIN) cmake --build build --parallel $(JOBS) --target ownerguard unit_tests
	build/tests/unit/unit_tests

cli-test: build promtool
	$(PYTHON) -m pytest tests/cli $(ARGS)

cluster-test: build etcd promtool example-operator
	@export $(WITH_GO) && $(PYTHON) -m pytest tests/cluster $(ARGS)

sanitize: toolchain
	@$(IN_TOOLCHAIN) scripts/sanitize $(JOBS) tests

fuzz: toolchain
	@$(IN_TOOLCHAIN) scripts/sanitize $(JOBS) fuzz $(ARGS)

bench: build etcd
	@$(IN_TOOLCHAIN) cmake --build build --parallel $(JOBS) --target idle_server
	@$(WITH_GO) go build -C tests/bench/go -o "$(CURDIR)/build/tests/bench/" ./...
	@$(PYTHON) -m tests.bench $(ARGS)

lint: go
	@export $(IN_TOOLCHAIN) && $(WITH_GO) scripts/lint $(JOBS)

format: go
	@export $(IN_TOOLCHAIN) && $(WITH_GO) scripts/lint --format

toolchain:
	@scripts/install-toolchain "$(TOOLCHAIN)"

go: toolchain
	@scripts/install-toolchain "$(TOOLCHAIN)/go" tests/environment.yml

etcd: go
	@$(WITH_GO) go build -C testbed/etcd -o "$(CURDIR)/build/testbed/"

example-operator: go
	@$(WITH_GO) go build -C examples/operator -o "$(CURDIR)/build/examples/" .
	@$(WITH_GO) go test -C examples/operator -c -o "$(CURDIR)/build/examples/" ./controller

promtool: toolchain
	@$(IN_TOOLCHAIN) scripts/install-promtool "$(TOOLCHAIN)/bin"

configure: toolchain
	@$(IN_TOOLCHAIN) scripts/configure

clean:
	rm -rf build
