# Tests that need a kernel of their own, and so run in QEMU guests.

KERNEL_PACKAGES := qemu-system-x86 busybox-static cpio kmod xz-utils e2fsprogs postgresql systemd
ARM64_GUEST_PACKAGES := qemu-system-arm
# What the jobs use in an arm64 guest, which can't share this machine's /usr.
ARM64_ROOT_PACKAGES := bash dash coreutils grep sed mawk procps util-linux mount \
	libglib2.0-0 libsqlite3-0 libbpf1 libelf1 libdw1 liblzma5 r-mathlib
# GUESTS picks rows of tests/kernel/configurations. KERNEL_TESTS may instead name FILE.bats@GUEST.
KERNEL_TESTS ?= $(shell tests/kernel/suites $(GUESTS))

.PHONY: test-kernels arm64-guest

test-kernels: ## install missing packages, then check the probes in guests; GUESTS=5.10 picks one
	@test -n '$(KERNEL_TESTS)'
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(KERNEL_PACKAGES)
	@$(MAKE) $(JOBS) all tools
	@$(if $(findstring arm64,$(KERNEL_TESTS)),$(MAKE) arm64-guest)
	@tests/run build $(KERNEL_TESTS)

arm64-guest: arm64
	@scripts/install-packages $(ARM64_GUEST_PACKAGES)
	@scripts/make-sysroot arm64 build/arm64/.guest $(ARM64_ROOT_PACKAGES)
	@ln -sf mawk build/arm64/.guest/root/usr/bin/awk
	+@$(ARM64_MAKE) tools
