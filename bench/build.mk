# No run path: the benchmark chooses between our libraries and the system's.
$(BUILD)/bench/instructions: $(call objects,bench/instructions.c) $(REGISTRY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

bench-verbs:
	test/tools/install-packages build guest bench
	$(MAKE) all $(BUILD)/bench/instructions
	test/tools/rdma-vm --share $(BUILD) \
		'DAT_OVERRIDE=dat.conf bench/count-instructions $(BUILD) ofa-v2-cma-roe-eth0'

.PHONY: bench-verbs
