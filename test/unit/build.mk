UNIT_TESTS := $(patsubst test/unit/%.c,$(BUILD)/test/%,$(wildcard test/unit/*_test.c))
# That one loads cma, which needs rdma-core.
QUICK_PROGRAMS += $(filter-out %/provider_library_test,$(UNIT_TESTS))
TEST_PROGRAMS += $(BUILD)/test/provider_library_test

$(UNIT_TESTS): $(BUILD)/test/%: $(BUILD)/obj/test/unit/%.o $(REGISTRY) \
		$(call objects,$(addprefix test/support/,check.c cleanup.c clock.c process.c))
	$(LINK) -Wl,-rpath,'$$ORIGIN/../lib' -o $@ $(filter %.o,$^) $(REGISTRY) -lcmocka

$(BUILD)/test/event_list_test: $(call objects,dapl/event/event_list.c)
$(BUILD)/test/free_qualifier_test: $(call objects,dapl/listen/free_qualifier.c)
$(BUILD)/test/handle_test: $(call objects,dapl/object/handle.c dapl/util/lock.c)
$(BUILD)/test/interface_test: $(call objects,dapl/net/address.c dapl/net/interface*.c dapl/util/cause.c dapl/util/log.c)
$(BUILD)/test/interface_test: override LDFLAGS += -Wl,--wrap=getaddrinfo
$(BUILD)/test/settings_test: $(call objects,dapl/provider/settings.c dapl/util/log.c)
$(BUILD)/test/timer_heap_test: $(call objects,dapl/util/timer_heap.c)
$(BUILD)/test/provider_library_test: | $(CMA)
