TEST_PROGRAMS += $(BUILD)/test/datperf-damaging $(BUILD)/test/datperf-observed
DATPERF_WRAP_POSTS := -Wl,--wrap=dat_ep_post_send,--wrap=dat_ep_post_rdma_write,--wrap=dat_ep_post_rdma_read

$(BUILD)/test/datperf-damaging: $(DATPERF_OBJECTS) $(call objects,test/tools/datperf/damage.c) $(REGISTRY)
	$(LINK_PROGRAM) $(DATPERF_WRAP_POSTS)

$(BUILD)/test/datperf-observed: $(DATPERF_OBJECTS) $(call objects,test/tools/datperf/observe.c) $(REGISTRY)
	$(LINK_PROGRAM) $(DATPERF_WRAP_POSTS),--wrap=dat_evd_dequeue
