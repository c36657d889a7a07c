TEST_PROGRAMS += $(BUILD)/test/loss

$(BUILD)/test/loss: $(call objects,test/providers/loss/*.c test/support/*.c) $(REGISTRY) | $(UCM)
	$(LINK_PROGRAM) -lcmocka
