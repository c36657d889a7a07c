TEST_PROGRAMS += $(BUILD)/test/old_ucm

# No run path: one of its processes runs on our libraries, and the other on the system's, which lack a call
# that the support for windows makes.
$(BUILD)/test/old_ucm: $(call objects,test/compat/interop/old_ucm.c test/compat/interop/peer.c) \
		$(filter-out %/support/window.o,$(CONFORMANCE_BASE)) $(REGISTRY) | $(BUILD)/test/add_grh.so
	$(LINK) -o $@ $^ -lcmocka

# It needs libibverbs loaded for RTLD_NEXT, although it names no symbol of it.
$(BUILD)/test/add_grh.so: $(call objects,test/compat/interop/add_grh.c)
	$(LINK) -shared -o $@ $^ -Wl,--no-as-needed -libverbs

TEST_PROGRAMS += $(BUILD)/test/captured_paths $(BUILD)/test/lost_ack

$(BUILD)/test/captured_paths: $(call objects,test/compat/interop/captured_paths.c test/providers/loss/main.c test/providers/loss/partner.c \
		test/support/*.c) $(REGISTRY) | $(CMA) $(SCM) $(UCM)
	$(LINK_PROGRAM) -lcmocka

$(BUILD)/test/lost_ack: $(call objects,test/compat/interop/lost_ack.c)
	$(LINK) -o $@ $^ -libverbs

TEST_PROGRAMS += $(BUILD)/test/old_extensions

# Linked as old_ucm is, for the same reasons.
$(BUILD)/test/old_extensions: $(call objects,test/compat/interop/old_extensions.c) \
		$(filter-out %/support/window.o,$(CONFORMANCE_BASE)) $(REGISTRY) | $(BUILD)/test/add_grh.so
	$(LINK) -o $@ $^ -lcmocka

TEST_PROGRAMS += $(BUILD)/test/old_scalable

$(BUILD)/test/old_scalable: $(call objects,test/compat/interop/old_scalable.c test/compat/interop/peer.c) \
		$(filter-out %/support/window.o,$(CONFORMANCE_BASE)) $(REGISTRY) | $(BUILD)/test/add_grh.so
	$(LINK) -o $@ $^ -lcmocka
