# The program as one file that needs no library, linked from the objects of the usual build.

STATIC_PROGRAM := $(BUILD)/static/reclaimscope
# libdw names libbz2 for a part that we don't use, and its package doesn't install that.
STATIC_LIBS = $(filter-out -lbz2,$(shell $(PKG_CONFIG) --static --libs $(LIBRARIES))) $(OTHER_LIBS)

# Calls of each function NAME go to the __wrap_NAME that daemon/static.c defines. glibc makes the
# linker warn of any other function that would load a shared library, and that stops the build.
STATIC_WRAPPED = $(sort $(shell grep -oP '\b__wrap_\K\w+(?=\x28)' daemon/static.c))
STATIC_FLAGS = -static-pie -Wl,--fatal-warnings,--strip-debug $(STATIC_WRAPPED:%=-Wl,--wrap=%)

.PHONY: static

static: $(STATIC_PROGRAM) ## build build/static/reclaimscope, one file to copy to any machine

$(STATIC_PROGRAM): $(BUILD)/daemon/main.o $(BUILD)/daemon/static.o $(OBJECTS)
	$(call STEP,LINK) $(LINK) $(STATIC_FLAGS) -o $@ $^ -Wl,--start-group $(STATIC_LIBS) -Wl,--end-group
