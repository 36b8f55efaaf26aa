# A libFuzzer program for each tests/fuzz/fuzz_NAME.c, with ASan and UBSan.

FUZZ_PACKAGES := libclang-rt-dev bats
FUZZ_BUILD := build/fuzz
FUZZERS := $(patsubst tests/fuzz/%.c,$(FUZZ_BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_FLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

# The parsers and what lies below them, without the code that loads BPF.
FUZZ_SOURCES := daemon/analyse/selector.c daemon/analyse/experiment.c daemon/profiler/unwind.c \
	daemon/collect/workload/plan.c daemon/runner/readings/numbers.c \
	$(filter-out daemon/collect/sources.c, \
		$(wildcard $(patsubst %,daemon/%/*.c,base store symbols symbols/reader scores import control \
			collect collect/proc collect/cgroup collect/environment)))

.PHONY: fuzz fuzzers

fuzz: ## install missing packages, then fuzz each parser for FUZZ_SECONDS (5)
	@scripts/install-packages $(BUILD_PACKAGES) $(FUZZ_PACKAGES)
	@$(MAKE) $(JOBS) fuzzers
	@tests/run build tests/fuzz/fuzz.bats

fuzzers: $(FUZZERS)

$(FUZZ_BUILD)/%.o: %.c | prerequisites
	$(call STEP,CC) $(CLANG) $(filter-out -Werror,$(SOURCE_FLAGS)) $(FUZZ_FLAGS) \
		-fsanitize=fuzzer-no-link -MD -MP -c -o $@ $<

$(FUZZ_BUILD)/parsers.a: $(FUZZ_SOURCES:%.c=$(FUZZ_BUILD)/%.o) $(BUILD)/assets.o
	$(call STEP,AR) rm -f $@ && $(AR) qcs $@ $^

$(FUZZERS): $(FUZZ_BUILD)/%: $(FUZZ_BUILD)/tests/fuzz/%.o $(FUZZ_BUILD)/tests/fuzz/support.o \
		$(FUZZ_BUILD)/parsers.a
	$(call STEP,LINK) $(CLANG) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)
