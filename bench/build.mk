BENCH_BASE := $(call objects,bench/measure.c bench/loopback.c) $(REGISTRY)

# No run path: a benchmark chooses between our libraries and the system's.
$(BUILD)/bench/instructions $(BUILD)/bench/control: $(BUILD)/bench/%: $(BUILD)/obj/bench/%.o $(BENCH_BASE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

$(BUILD)/bench/bare_verbs: $(call objects,bench/bare_verbs.c bench/measure.c)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -libverbs

COMPARED := $(addprefix $(BUILD)/bench/,connections features names layouts lanes contexts)

$(COMPARED): $(BUILD)/bench/%: $(BUILD)/obj/bench/%.o $(call objects,bench/pair.c bench/partner.c) $(BENCH_BASE)
	@mkdir -p $(@D)
	$(LINK_PROGRAM)

$(BUILD)/bench/look: $(call objects,bench/look.c) $(BENCH_BASE)
	@mkdir -p $(@D)
	$(LINK_PROGRAM)

$(BUILD)/bench/bare_pingpong: $(call objects,bench/bare_pingpong.c bench/partner.c bench/measure.c dapl/util/*.c)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

$(BUILD)/bench/conf_parse: $(call objects,bench/conf_parse.c bench/measure.c \
		$(addprefix dat/conf/,parser.c text.c fields.c key.c))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

# Where UCX and libfabric are installed, if not on the PATH. `bench/compare --help` lists the rows.
PEER_PREFIX ?=
ROWS ?=

## bench: times soft beside UCX and libfabric
bench:
	test/scripts/install-packages build peers
	$(MAKE) all $(COMPARED) $(BUILD)/bench/bare_pingpong
	bench/compare $(if $(PEER_PREFIX),--peer-prefix '$(PEER_PREFIX)') $(if $(PAIRS),--pairs $(PAIRS)) $(BUILD) $(ROWS:%='%')

## bench-scale-verbs: measures what each of many connections costs on verbs
bench-scale-verbs:
	test/scripts/install-packages build guest bench
	$(MAKE) all $(BUILD)/bench/connections
	test/scripts/rdma-vm --count --timeout 1800 --share $(BUILD) 'bench/scale-verbs $(BUILD)'

## bench-verbs: counts the instructions of posts and dequeues on verbs
bench-verbs:
	test/scripts/install-packages build guest bench
	$(MAKE) all $(BUILD)/bench/instructions
	test/scripts/rdma-vm --share $(BUILD) \
		'DAT_OVERRIDE=dat.conf bench/count-instructions $(BUILD) ofa-v2-cma-roe-eth0'

## bench-control: times opening and connecting on verbs
bench-control:
	test/scripts/install-packages build guest bench
	$(MAKE) all $(BUILD)/bench/control $(BUILD)/bench/bare_verbs
	test/scripts/rdma-vm --count --share $(BUILD) 'bench/time-control $(BUILD)'

## bench-conf: times the reading of a long dat.conf
bench-conf: $(BUILD)/bench/conf_parse
	$<

## bench-look: times datinfo --pid on a process with 10,000 endpoints
bench-look: all $(BUILD)/bench/look $(BUILD)/test/loopback-up
	ulimit -n $$(ulimit -Hn) && test/providers/soft/run $(BUILD) command $(BUILD)/bench/look $(BUILD)/bin/datinfo soft 10000

.PHONY: bench bench-look bench-conf bench-scale-verbs bench-verbs bench-control
