TEST_PROGRAMS += $(BUILD)/test/datinfo-pid

$(BUILD)/test/datinfo-pid: $(call objects,test/tools/datinfo_pid/*.c) $(CONFORMANCE_BASE) $(REGISTRY) \
		| $(BUILD)/bin/datinfo
	$(LINK_PROGRAM) -lcmocka -lutil
