# The demo and the benchmarks.

BENCH_PACKAGES := postgresql linux-perf bpftrace sysstat atop sqlite3 python3 time g++ procps chromium

.PHONY: demo bench

demo: ## install missing packages, then record a real workload and show it
	@scripts/install-packages $(BUILD_PACKAGES)
	@$(MAKE) $(JOBS) all $(BUILD)/tests/workloads/planted
	@scripts/demo $(BUILD)

bench: ## install missing packages, then measure overhead and speed beside other tools
	@scripts/install-packages $(BUILD_PACKAGES) $(BENCH_PACKAGES) $(KERNEL_PACKAGES)
	@$(MAKE) $(JOBS) all tools $(BUILD)/tests/bench/baseline $(BUILD)/tests/bench/gauge_sends.so
	@python3 tests/bench/bench.py --build $(BUILD) $(BENCH)
