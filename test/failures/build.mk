TEST_PROGRAMS += $(BUILD)/test/failures

$(call objects,test/failures/fallible.c): OBJECT_FLAGS := -fno-sanitize=all

# With -rdynamic, the libraries' calls reach the functions of fallible.c first.
$(BUILD)/test/failures: $(call objects,test/failures/*.c) $(CONFORMANCE_BASE) $(REGISTRY)
	$(LINK_PROGRAM) -rdynamic -lcmocka -ldl
