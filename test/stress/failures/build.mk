TEST_PROGRAMS += $(BUILD)/test/failures

$(call objects,test/stress/failures/fallible.c): OBJECT_FLAGS := -fno-sanitize=all
# Its functions must end in tail calls: LeakSanitizer knows the loader's own allocations by their caller.
$(call objects,test/stress/failures/fallible.c): override CFLAGS := -O2 -g

# With -rdynamic, the libraries' calls reach the functions of fallible.c first.
$(BUILD)/test/failures: $(call objects,test/stress/failures/*.c) $(CONFORMANCE_BASE) $(REGISTRY)
	$(LINK_PROGRAM) -rdynamic -lcmocka -ldl
