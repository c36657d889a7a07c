# An absolute run path, since the loader ignores $ORIGIN in a set-uid program.
$(BUILD)/test/try_each: $(BUILD)/obj/test/tools/datinfo/try_each.o $(REGISTRY)
	$(LINK) -Wl,-rpath,'$(abspath $(BUILD))/lib' -o $@ $^

$(BUILD)/test/no_queue_pairs.so: $(BUILD)/obj/test/tools/datinfo/no_queue_pairs.o
	$(LINK) -shared -o $@ $^

TEST_PROGRAMS += $(BUILD)/test/try_each $(BUILD)/test/no_queue_pairs.so
