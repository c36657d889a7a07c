BENCH_BASE := $(call objects,bench/measure.c bench/loopback.c) $(REGISTRY)

# No run path: a benchmark chooses between our libraries and the system's.
$(BUILD)/bench/instructions $(BUILD)/bench/control: $(BUILD)/bench/%: $(BUILD)/obj/bench/%.o $(BENCH_BASE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

$(BUILD)/bench/bare_verbs: $(call objects,bench/bare_verbs.c bench/measure.c)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -libverbs

bench-verbs:
	test/tools/install-packages build guest bench
	$(MAKE) all $(BUILD)/bench/instructions
	test/tools/rdma-vm --share $(BUILD) \
		'DAT_OVERRIDE=dat.conf bench/count-instructions $(BUILD) ofa-v2-cma-roe-eth0'

bench-control:
	test/tools/install-packages build guest bench
	$(MAKE) all $(BUILD)/bench/control $(BUILD)/bench/bare_verbs
	test/tools/rdma-vm --count --share $(BUILD) 'bench/time-control $(BUILD)'

.PHONY: bench-verbs bench-control
