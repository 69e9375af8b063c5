# Every target first installs the packages that it needs into .toolchain/, and uses nothing else but make and bash.
SHELL := bash
TOOLCHAIN ?= $(CURDIR)/.toolchain
PREFIX ?= $(HOME)/.local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
IN_TOOLCHAIN := PATH="$(TOOLCHAIN)/bin:$$PATH"
PYTHON := $(IN_TOOLCHAIN) PYTHONNOUSERSITE=1 "$(TOOLCHAIN)/bin/python"
INSTALL := scripts/install-toolchain "$(TOOLCHAIN)" environment.yml
# Go's compiler and the tests' control planes spend much of their time collecting garbage.
LESS_GC := GOGC=400
WITH_GO := $(IN_TOOLCHAIN) $(LESS_GC) GOPATH="$(CURDIR)/build/go/path" GOCACHE="$(CURDIR)/build/go/cache" \
  CGO_ENABLED=0 GOTOOLCHAIN=local GOFLAGS="-buildvcs=false -modcacherw -gcflags=all=-dwarf=false -ldflags=-s -vet=off"
# The tests also run on the operators' own CRDs, and on those of PolicyReports, where directories of them are at hand.
export OPERATOR_CRDS ?= $(abspath $(wildcard ../shared/crds))
export REPORT_CRDS ?= $(abspath $(wildcard ../shared/report-crds))

.PHONY: build install package image-root image demo playground test unit-test cli-test cluster-test oldest-test csi-test sanitize \
  fuzz bench lint format toolchain demo-tools test-tools test-programs unit-program etcd example-operator promtool configure clean
.NOTPARALLEL:

build: configure
	@$(IN_TOOLCHAIN) cmake --build build --parallel $(JOBS) --target ownerguard

demo: demo-tools build
	@$(PYTHON) -m testbed.demo

playground: demo-tools build
	@$(PYTHON) -m testbed.playground $(ARGS)

install: build
	@$(IN_TOOLCHAIN) cmake --install build --prefix "$(PREFIX)"

package: build
	@$(IN_TOOLCHAIN) cpack --config build/CPackConfig.cmake -B "$(or $(DESTINATION),build)"

image-root: build
	@$(IN_TOOLCHAIN) scripts/image-root "$(DESTINATION)"

image: build
	@$(INSTALL) scripts/image-environment.yml
	@$(IN_TOOLCHAIN) scripts/image "$(or $(DESTINATION),build/ownerguard-oci.tar)" "$(PUSH)" $(ARGS)

test: test-programs
	@export $(WITH_GO) && ctest --preset tests $(ARGS)

unit-test: unit-program
	build/tests/unit/unit_tests $(ARGS)

cli-test: promtool build
	$(PYTHON) -m pytest tests/cli $(ARGS)

cluster-test: etcd promtool example-operator build
	@export $(WITH_GO) && $(PYTHON) -m pytest tests/cluster $(ARGS)

# CI has no time for these two.
oldest-test: test-programs
	@CONTROL_PLANE_BIN="$(TOOLCHAIN)/oldest/bin" $(LESS_GC) $(PYTHON) -m pytest --numprocesses=$(JOBS) \
	  tests/cluster/test_{registration,owner_rules,status_rules,protection,backstop,disks,trash*}.py $(ARGS)

csi-test: etcd build
	@$(WITH_GO) go build -C testbed/csi -o "$(CURDIR)/build/testbed/" . tool
	@PROVISIONER=csi $(LESS_GC) $(PYTHON) -m pytest tests/cluster/test_trash*.py $(ARGS)

sanitize: etcd
	@$(IN_TOOLCHAIN) scripts/sanitize $(JOBS) tests
	@$(IN_TOOLCHAIN) $(LESS_GC) PYTHONNOUSERSITE=1 scripts/sanitize $(JOBS) commands

fuzz: test-tools
	@$(IN_TOOLCHAIN) scripts/sanitize $(JOBS) fuzz $(ARGS)

bench: etcd
	@$(INSTALL) tests/bench/environment.yml
	@$(IN_TOOLCHAIN) scripts/configure tests
	@$(IN_TOOLCHAIN) cmake --build build --parallel $(JOBS) --target ownerguard idle_server
	@$(WITH_GO) go build -C tests/bench/go -o "$(CURDIR)/build/tests/bench/" ./...
	@$(PYTHON) -m tests.bench $(ARGS)

lint: test-tools
	@$(WITH_GO) scripts/lint $(JOBS)

format: test-tools
	@$(WITH_GO) scripts/lint --format

toolchain:
	@$(INSTALL)

demo-tools:
	@$(INSTALL) testbed/environment.yml

test-tools:
	@$(INSTALL) testbed/environment.yml tests/environment.yml scripts/image-environment.yml

test-programs: unit-program etcd example-operator promtool
	@scripts/install-toolchain "$(TOOLCHAIN)/oldest" tests/cluster/oldest-kubernetes.yml

unit-program: test-tools
	@$(IN_TOOLCHAIN) scripts/configure tests
	@$(IN_TOOLCHAIN) cmake --build build --parallel $(JOBS) --target ownerguard unit_tests

etcd: test-tools
	@$(WITH_GO) go build -C testbed/etcd -o "$(CURDIR)/build/testbed/"

example-operator: test-tools
	@$(WITH_GO) go build -C examples/operator -o "$(CURDIR)/build/examples/" .
	@$(WITH_GO) go test -C examples/operator -c -o "$(CURDIR)/build/examples/" ./controller

promtool: test-tools
	@$(IN_TOOLCHAIN) scripts/install-promtool "$(TOOLCHAIN)/bin"

configure: toolchain
	@$(IN_TOOLCHAIN) scripts/configure

clean:
	rm -rf build
