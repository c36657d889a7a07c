TEST_PROGRAMS += $(BUILD)/test/release

$(BUILD)/test/release: $(call objects,test/compat/release/*.c test/providers/soft/path.c) $(CONFORMANCE_BASE) $(REGISTRY) | $(LOOPBACK_UP)
	$(LINK_PROGRAM) -lcmocka
