TEST_PROGRAMS += $(BUILD)/test/datperf-damaging

$(BUILD)/test/datperf-damaging: $(DATPERF_OBJECTS) $(call objects,test/datperf/damage.c) $(REGISTRY)
	$(LINK_PROGRAM) -Wl,--wrap=dat_ep_post_send,--wrap=dat_ep_post_rdma_write,--wrap=dat_ep_post_rdma_read
