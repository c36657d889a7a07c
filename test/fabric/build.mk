TEST_PROGRAMS += $(BUILD)/test/fabric

# With -rdynamic, the providers' calls reach the fakes first.
$(BUILD)/test/fabric: $(call objects,test/fabric/*.c test/fabric/*/*.c test/guest/*.c test/guest/*/*.c) \
		$(CONFORMANCE_BASE) $(REGISTRY) | $(SCM) $(UCM)
	$(LINK_PROGRAM) -rdynamic -libverbs -lcmocka
