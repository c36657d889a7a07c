TEST_PROGRAMS += $(BUILD)/test/fabric

# With -rdynamic, the providers' calls reach the fakes first.
$(BUILD)/test/fabric: $(call objects,test/providers/scm_ucm/*.c test/providers/scm_ucm/*/*.c test/support/guest/*.c test/support/guest/*/*.c) \
		$(CONFORMANCE_BASE) $(REGISTRY) | $(SCM) $(UCM)
	$(LINK_PROGRAM) -rdynamic -libverbs -lcmocka
