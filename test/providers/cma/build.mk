TEST_PROGRAMS += $(BUILD)/test/cma

# With -rdynamic, the provider's calls reach the functions of fake_verbs.c first.
$(BUILD)/test/cma: $(call objects,test/providers/cma/*.c test/support/guest/*.c test/support/guest/*/*.c) $(CONFORMANCE_BASE) $(REGISTRY) | $(CMA)
	$(LINK_PROGRAM) -rdynamic -lrdmacm -libverbs -lcmocka
