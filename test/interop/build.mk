TEST_PROGRAMS += $(BUILD)/test/old_ucm

# No run path: one of its processes runs on our libraries, and the other on the system's, which lack a call
# that the support for windows makes.
$(BUILD)/test/old_ucm: $(call objects,test/interop/old_ucm.c test/interop/peer.c) \
		$(filter-out %/support/window.o,$(CONFORMANCE_BASE)) $(REGISTRY) | $(BUILD)/test/add_grh.so
	$(LINK) -o $@ $^ -lcmocka

# It needs libibverbs loaded for RTLD_NEXT, although it names no symbol of it.
$(BUILD)/test/add_grh.so: $(call objects,test/interop/add_grh.c)
	$(LINK) -shared -o $@ $^ -Wl,--no-as-needed -libverbs
