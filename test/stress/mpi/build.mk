MPI_OBJECTS := $(call objects,test/stress/mpi/*.c)
QUICK_PROGRAMS += $(BUILD)/test/mpi
TEST_PROGRAMS += $(BUILD)/test/mpi-faulty

# No run path: it runs on the system's libraries too.
$(BUILD)/test/mpi: $(MPI_OBJECTS) $(REGISTRY)
	$(LINK) -o $@ $^

$(BUILD)/test/mpi-faulty: $(MPI_OBJECTS) $(call objects,test/stress/mpi/planted/faults.c) $(REGISTRY)
	$(LINK) -o $@ $^ -Wl,--wrap=dat_ep_post_send,--wrap=dat_ep_post_rdma_write,--wrap=dat_evd_wait
