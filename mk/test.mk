# Tests and lint. Other files in mk/ add to TEST_PACKAGES.

TEST_PACKAGES += bats libcmocka-dev sqlite3 python3 jq locales strace flake8 eslint
# tests/cli/formats.bats builds the first release from the history, and that links with libsystemd.
TEST_PACKAGES += git libsystemd-dev
# For tests/cli/symbolize.bats.
TEST_PACKAGES += debuginfod iproute2 xz-utils
# For the recorder and its service.
TEST_PACKAGES += socat systemd util-linux
# For the report and top.
TEST_PACKAGES += chromium firefox-esr tmux poppler-utils
# R checks the statistics of compare, and runs the lines that the manual gives its users.
TEST_PACKAGES += r-base-core r-cran-rsqlite
# The tests read what these programs really print.
TEST_PACKAGES += postgresql procps sysstat hyperfine fio sysbench stress-ng redis-tools redis-server time
LINT_PACKAGES := clang-format clang-tidy shellcheck flake8 eslint libcmocka-dev g++
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(filter-out %.bpf.c,$(wildcard tests/unit/test_*.c)))
UNIT_SUPPORT := $(BUILD)/tests/unit/support.o
TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
WORKLOADS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))

.PHONY: test test-programs tools lint format

test: ## install missing packages, then run the unit and CLI tests under ASan and UBSan
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) $(JOBS) all tools
	@$(MAKE) $(JOBS) SANITIZE=1 test-programs
	@tests/run build/sanitize

tools: $(TOOLS) $(WORKLOADS)

test-programs: $(PROGRAM) $(UNIT_TESTS) tools

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(OBJECTS)
	$(call STEP,LINK) $(LINK) -o $@ $^ $(LIBS) -lcmocka

$(TOOLS): %: %.o $(OBJECTS)
	$(call STEP,LINK) $(LINK) -o $@ $^ $(LIBS)

# Workloads are never sanitized: their page faults and their stacks are what tests measure.
FRAME_POINTERS := -fno-omit-frame-pointer
$(BUILD)/tests/workloads/nested: FRAME_POINTERS := -fomit-frame-pointer
$(WORKLOADS): $(BUILD)/%: %.c $(wildcard tests/workloads/*.h) | prerequisites
	$(call STEP,CC) $(CC) -std=gnu17 -D_GNU_SOURCE $(WARNINGS) -O2 -g $(FRAME_POINTERS) \
		-o $@ $< -pthread

lint: ## install missing packages, then run clang-format, clang-tidy, shellcheck, flake8 and ESLint
	@scripts/install-packages $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) $(JOBS) --keep-going lint-files

C_FILES := $(shell find $(wildcard bpf daemon include tests) -name '*.[ch]' -o -name '*.cc')
SHELL_FILES = $(shell grep -rlE '^(.!.*\b(sh|bash|bats)\b|. shellcheck shell=)' \
	$(wildcard .ci scripts tests docs debian) --exclude='*.md')
# The Python and JavaScript files of the first release are not linted.
UNLINTED_PYTHON := $(patsubst %,tests/%.py,$(addprefix bench/,bench footprint harness overhead profiles queries) \
	browser/browser browser/checks cli/bad_clients cli/kill_recorder cli/same_rows)
UNLINTED_JS := $(foreach name,chart dom flamegraph format heatmap page plot scores timeline,%/assets/$(name).js)
# usage: $(call SCRIPTS,SUFFIX-PATTERN,INTERPRETER)
SCRIPTS = $(sort $(shell find $(filter-out build,$(wildcard .ci *)) -type f \( -regex '.*\.$1' -print -o \
	-perm -u+x -exec awk 'FNR == 1 && /^.!.*$2/ { print FILENAME } { nextfile }' {} + \)))
PYTHON_FILES = $(filter-out $(UNLINTED_PYTHON),$(call SCRIPTS,py,python))
JS_FILES = $(filter-out $(UNLINTED_JS),$(call SCRIPTS,[cm]?js,node))
TIDY_STAMPS := $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c %.cc,$(C_FILES)))

.PHONY: lint-files lint-format lint-shell lint-python lint-js
lint-files: lint-format lint-shell lint-python lint-js $(TIDY_STAMPS)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-python:
	@flake8 --max-line-length=100 $(PYTHON_FILES)

# A Node.js from elsewhere does not look for Debian's modules, and the default format needs one more.
lint-js:
	@$(if $(JS_FILES),NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 $(JS_FILES))

lint-shell:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

# The analyser's search of paths is for the product; the tests run under the sanitizers.
$(BUILD)/lint/tests/%.ok: TIDY_FLAGS := '--checks=-clang-analyzer-*'
$(BUILD)/lint/%.ok: % .clang-tidy $(filter %.h,$(C_FILES)) | $(SKELETONS)
	$(call STEP,TIDY) clang-tidy --quiet $(TIDY_FLAGS) $< -- -fno-caret-diagnostics \
		$(if $(filter %.bpf.c,$<),$(BPF_FLAGS),$(if $(filter %.cc,$<),-std=c++17,$(SOURCE_FLAGS))) && touch $@

format: ## reformat the C source
	clang-format -i $(C_FILES)

.PHONY: ci-packages
ci-packages:
	@scripts/install-packages $(BUILD_PACKAGES) $(LINT_PACKAGES) $(TEST_PACKAGES) $(FUZZ_PACKAGES) \
		$(KERNEL_PACKAGES) clang-19
