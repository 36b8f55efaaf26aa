# The programs of `make bench`: other tools' methods, and the gauge for pgbench.

$(BUILD)/tests/bench/baseline: tests/bench/baseline.c $(BUILD)/skeletons/baseline.skel.h
	$(call STEP,CC) $(COMPILE) $(LDFLAGS) -o $@ $< $(LIBS)

$(BUILD)/lint/tests/bench/baseline.c.ok: $(BUILD)/skeletons/baseline.skel.h

$(BUILD)/tests/bench/gauge_sends.so: tests/bench/gauge_sends.c tests/workloads/gauge.h
	$(call STEP,CC) $(CC) -std=gnu17 -D_GNU_SOURCE $(WARNINGS) -O2 -shared -fPIC -o $@ $<
