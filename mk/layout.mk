# Which folder of daemon/ may use which. scripts/check_layout.py has the rules.

.PHONY: lint-layout

lint-files: lint-layout

lint-layout: $(BUILD)/daemon/main.o $(OBJECTS) ## check what uses what in daemon/
	@scripts/check_layout.py $(BUILD)
