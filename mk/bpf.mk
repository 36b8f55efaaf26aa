# BPF programs become skeleton headers. They declare the kernel's types themselves (bpf/kernel.h),
# so building them needs neither kernel headers nor BTF.

BPF_ARCH := $(if $(filter aarch64%,$(shell $(CC) -dumpmachine 2>/dev/null)),arm64,x86)
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu17 -ffreestanding -O2 -g -D__TARGET_ARCH_$(BPF_ARCH) -Ibpf -Iinclude \
	$(filter-out -Wmissing-prototypes,$(WARNINGS)) -Wno-unused-parameter \
	$(shell $(PKG_CONFIG) --cflags libbpf 2>/dev/null)

.PHONY: skeletons
skeletons: $(SKELETONS)

# Linking drops the DWARF and keeps the BTF.
$(BUILD)/%.bpf.o: %.bpf.c $(wildcard bpf/*.h include/*.h) | prerequisites
	$(call STEP,BPF) $(CLANG) $(BPF_FLAGS) -c -o $@.full $< && $(BPFTOOL) gen object $@ $@.full

SKELETON = $(call STEP,SKEL) $(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(BUILD)/skeletons/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(SKELETON)

# For telling the recorder's own frames in a profile.
$(BUILD)/skeletons/program_names.h: $(SKELETONS)
	$(call STEP,NAMES) sed -n 's/.*progs\[[0-9]*\]\.name = \(".*"\);/\1,/p' $^ | sort -u >$@

$(BUILD)/daemon/analyse/profile/probe_frames.o $(BUILD)/lint/daemon/analyse/profile/probe_frames.c.ok: \
	$(BUILD)/skeletons/program_names.h

$(BUILD)/skeletons/%.skel.h: $(BUILD)/tests/bench/%.bpf.o
	$(SKELETON)

$(BUILD)/skeletons/%.skel.h: $(BUILD)/tests/unit/%.bpf.o
	$(SKELETON)

$(BUILD)/tests/unit/test_aggregates.o $(BUILD)/lint/tests/unit/test_aggregates.c.ok: \
	$(BUILD)/skeletons/test_aggregates.skel.h
$(BUILD)/tests/unit/test_stalls.o $(BUILD)/lint/tests/unit/test_stalls.c.ok: \
	$(BUILD)/skeletons/test_stalls.skel.h
