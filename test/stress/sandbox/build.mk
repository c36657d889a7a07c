TEST_PROGRAMS += $(BUILD)/test/seccomp-filter

$(BUILD)/test/seccomp-filter: $(call objects,test/stress/sandbox/filter.c)
	$(LINK) -o $@ $^ -lseccomp
