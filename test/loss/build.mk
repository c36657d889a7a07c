TEST_PROGRAMS += $(BUILD)/test/loss

$(BUILD)/test/loss: $(call objects,test/loss/*.c test/support/*.c) $(REGISTRY) | $(UCM)
	$(LINK_PROGRAM) -lcmocka
