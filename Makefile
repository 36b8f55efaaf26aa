# `make help` lists the targets. Each file in mk/ adds those of one topic.

VERSION := 0.1.0
PREFIX ?= /usr/local
CLANG ?= clang
ifndef BPFTOOL
BPFTOOL := $(shell scripts/find-bpftool)
endif
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

# SANITIZE=1 builds with ASan and UBSan, in a folder of its own. WERROR=1 stops at a warning.
BUILD ?= build$(if $(SANITIZE),/sanitize)
PROGRAM := $(BUILD)/reclaimscope

# By their names in pkg-config. scripts/prerequisites has their packages and oldest versions.
LIBRARIES := glib-2.0 sqlite3 libbpf libelf libdw liblzma zlib libRmath
BUILD_PACKAGES := gcc libc6-dev pkg-config clang bpftool libglib2.0-dev libsqlite3-dev \
	libbpf-dev libelf-dev libdw-dev liblzma-dev zlib1g-dev r-mathlib libiberty-dev

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-O1 -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
# With these, GLib warns of a call that RHEL 9's version lacks.
GLIB_FLAGS := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68
LIBRARY_FLAGS := $(GLIB_FLAGS) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
SOURCE_FLAGS = -std=gnu17 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Idaemon -Iinclude \
	-isystem $(BUILD)/skeletons $(LIBRARY_FLAGS) $(WARNINGS)
COMPILE = $(CC) $(SOURCE_FLAGS) -fno-omit-frame-pointer $(CPPFLAGS) $(CFLAGS) $(SANITIZERS)
LINK = $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -Wl,--as-needed
OTHER_LIBS := -liberty -lm -pthread
LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) $(OTHER_LIBS)

SOURCES := $(sort $(wildcard daemon/*/*.c daemon/*/*/*.c))
ASSETS := $(sort $(wildcard schema/*.sql daemon/*/*.sql daemon/report/assets/* systemd/*))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/assets.o
SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/skeletons/%.skel.h,$(wildcard bpf/*.bpf.c))

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean help prerequisites

# V=1 shows the commands.
STEP = $(if $(V),,@printf '  %-5s %s\n' $1 $@;) mkdir -p $(@D);

all: $(PROGRAM) ## build build/reclaimscope; installs nothing

prerequisites:
	@scripts/prerequisites '$(CC)' '$(CLANG)' '$(BPFTOOL)' '$(PKG_CONFIG)' $(LIBRARIES)

$(PROGRAM): $(BUILD)/daemon/main.o $(OBJECTS)
	$(call STEP,LINK) $(LINK) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c | prerequisites $(SKELETONS)
	$(call STEP,CC) $(COMPILE) -MD -MP -c -o $@ $<

$(BUILD)/assets.o: scripts/embed $(ASSETS) | prerequisites
	$(call STEP,EMBED) scripts/embed $(ASSETS) | $(CC) -x assembler -c -o $@ -

clean: ## remove everything that was built
	rm -rf build

help: ## list the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' Makefile mk/*.mk | expand -t 15

include $(sort $(wildcard mk/*.mk))
-include $(wildcard $(addprefix $(BUILD)/,*/*.d */*/*.d */*/*/*.d))
