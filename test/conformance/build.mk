QUICK_PROGRAMS += $(BUILD)/test/conformance

CONFORMANCE_SOURCES := $(patsubst %,test/conformance/%/*.c,adapter memory events connect transfer tags names layouts scalable stx process)
CONFORMANCE_BASE := $(call objects,test/conformance/main.c test/support/*.c)

# The suite runs the two programs below, and finds them beside itself.
$(BUILD)/test/conformance: $(call objects,$(CONFORMANCE_SOURCES)) $(CONFORMANCE_BASE) $(REGISTRY) \
		| $(BUILD)/test/conformance-local_registry $(BUILD)/test/conformance-own_allocator
	$(LINK_PROGRAM) -lcmocka

$(BUILD)/test/conformance-local_registry: $(call objects,test/conformance/programs/local_registry.c)
	$(LINK_PROGRAM)

$(BUILD)/test/conformance-own_allocator: $(call objects,test/conformance/programs/own_allocator.c) \
		$(CONFORMANCE_BASE) $(REGISTRY)
	$(LINK_PROGRAM) -lcmocka
