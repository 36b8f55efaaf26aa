# Installing, the Debian package, and building for arm64.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/etc
ZSHDIR ?= $(DATADIR)/zsh/site-functions
# The program prints its own man pages. A cross build names one here that runs on this machine.
MANUAL_PROGRAM ?= $(PROGRAM)

TEST_PACKAGES += man-db groff-base zsh prometheus prometheus-node-exporter curl
DEB_PACKAGES := debhelper dpkg-dev fakeroot build-essential
PACKAGE_TEST_PACKAGES = $(DEB_PACKAGES) $(KERNEL_PACKAGES) lintian systemd \
	gcc-aarch64-linux-gnu qemu-user debootstrap clang-14 clang-19

# Hidden, so that its folders named *.d are not taken for the dependency files of the build.
SYSROOT := $(abspath build/arm64/.sysroot/root)
SYSROOT_LIBS := $(SYSROOT)/usr/lib/aarch64-linux-gnu
ARM64_MAKE = PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_LIBDIR=$(SYSROOT_LIBS)/pkgconfig \
	PKG_CONFIG_PATH=$(SYSROOT)/usr/lib/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	PKG_CONFIG_SYSTEM_INCLUDE_PATH=$(SYSROOT)/usr/include:/usr/include \
	$(MAKE) $(JOBS) BUILD=build/arm64 \
	CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT) -B$(SYSROOT_LIBS)'

.PHONY: install uninstall deb arm64 test-package docs

$(BUILD)/manual/done: $(MANUAL_PROGRAM)
	$(call STEP,MAN) rm -f $(@D)/* && $< manual man >$(@D)/reclaimscope.1 && \
	for command in $$($< manual commands); do \
		$< manual man $$command >$(@D)/reclaimscope-$$command.1 || exit; \
	done && $< manual bash >$(@D)/bash && $< manual zsh >$(@D)/zsh && touch $@

install: $(PROGRAM) $(BUILD)/manual/done ## install under PREFIX (/usr/local); DESTDIR goes in front
	install -D -m 755 $(PROGRAM) '$(DESTDIR)$(BINDIR)/reclaimscope'
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/man/man1' $(BUILD)/manual/*.1
	install -D -m 644 $(BUILD)/manual/bash \
		'$(DESTDIR)$(DATADIR)/bash-completion/completions/reclaimscope'
	install -D -m 644 $(BUILD)/manual/zsh '$(DESTDIR)$(ZSHDIR)/_reclaimscope'
	for page in $(wildcard README.md) $$(find docs -type f ! -name '*.pyc'); do \
		install -D -m $$(test -x $$page && echo 755 || echo 644) \
			$$page '$(DESTDIR)$(DATADIR)/doc/reclaimscope'/$$page || exit; \
	done
	install -D -m 644 systemd/reclaimscope.sysusers '$(DESTDIR)$(SYSUSERSDIR)/reclaimscope.conf'
	sed -e 's|/usr/bin/reclaimscope|$(BINDIR)/reclaimscope|g' \
		-e 's|/etc/default/|$(SYSCONFDIR)/default/|g' systemd/reclaimscope.service | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(UNITDIR)/reclaimscope.service'
	test -e '$(DESTDIR)$(SYSCONFDIR)/default/reclaimscope' || install -D -m 644 \
		systemd/reclaimscope.default '$(DESTDIR)$(SYSCONFDIR)/default/reclaimscope'
	@$(if $(DESTDIR),,echo 'To start the service: sudo systemd-sysusers &&' \
		'sudo systemctl daemon-reload && sudo systemctl enable --now reclaimscope')

uninstall: ## remove what `make install` put there; recordings and edited options stay
	rm -f '$(DESTDIR)$(BINDIR)/reclaimscope' '$(DESTDIR)$(UNITDIR)/reclaimscope.service' \
		'$(DESTDIR)$(SYSUSERSDIR)/reclaimscope.conf' '$(DESTDIR)$(ZSHDIR)/_reclaimscope' \
		'$(DESTDIR)$(DATADIR)/bash-completion/completions/reclaimscope' \
		'$(DESTDIR)$(DATADIR)/man/man1/reclaimscope.1' \
		'$(DESTDIR)$(DATADIR)'/man/man1/reclaimscope-*.1
	rm -rf '$(DESTDIR)$(DATADIR)/doc/reclaimscope'
	! cmp -s systemd/reclaimscope.default '$(DESTDIR)$(SYSCONFDIR)/default/reclaimscope' || \
		rm '$(DESTDIR)$(SYSCONFDIR)/default/reclaimscope'

deb: ## install missing packages, then build build/deb/reclaimscope_VERSION_ARCH.deb
	@scripts/install-packages $(BUILD_PACKAGES) $(DEB_PACKAGES)
	@scripts/build-deb build/deb

arm64: ## install missing packages, then cross-compile build/arm64/reclaimscope and its static form
	@scripts/install-packages $(BUILD_PACKAGES) gcc-aarch64-linux-gnu
	@scripts/make-sysroot arm64 build/arm64/.sysroot $(filter %-dev r-mathlib,$(BUILD_PACKAGES))
	+@$(ARM64_MAKE) all static

# It takes about 15 minutes, with several builds, guests and downloads.
test-package: ## install missing packages, then test the package, the static program, other Debians and arm64
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(PACKAGE_TEST_PACKAGES)
	@$(MAKE) $(JOBS) all tools
	@tests/run build tests/package/*.bats

docs: $(PROGRAM) ## bring docs/metrics.md up to date
	$(PROGRAM) manual metrics >docs/metrics.md
