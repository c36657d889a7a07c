TEST_PROGRAMS += $(BUILD)/test/scale

$(BUILD)/test/scale: $(call objects,test/stress/scale/*.c) $(CONFORMANCE_BASE) $(REGISTRY)
	$(LINK_PROGRAM) -lcmocka
