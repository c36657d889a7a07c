TEST_PROGRAMS += $(BUILD)/test/profiles $(BUILD)/test/breaches

CHECKING_LAYER := $(call objects,test/support/guest/*.c test/support/guest/*/*.c test/support/*.c) $(REGISTRY)

# The conformance suite again. With -rdynamic, the providers' calls reach the functions of fake_verbs.c first.
$(BUILD)/test/profiles: $(call objects,test/providers/profiles/main.c) \
		$(filter-out %/main.o,$(call objects,$(CONFORMANCE_SOURCES))) $(CHECKING_LAYER) \
		| $(BUILD)/test/conformance $(CMA) $(SCM) $(UCM)
	$(LINK_PROGRAM) -rdynamic -libverbs -lcmocka

$(BUILD)/test/breaches: $(call objects,test/providers/profiles/breaches/*.c test/conformance/main.c) $(CHECKING_LAYER) | $(CMA)
	$(LINK_PROGRAM) -rdynamic -lrdmacm -libverbs -lcmocka
