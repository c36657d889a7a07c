EXAMPLES := $(addprefix $(BUILD)/bin/example-,server client srq-server threaded-server tagged named strided scalable stx choose)

$(BUILD)/bin/example-server: $(call objects,examples/server.c)
$(BUILD)/bin/example-client: $(call objects,examples/client.c)
$(BUILD)/bin/example-srq-server: $(call objects,examples/srq_server.c)
$(BUILD)/bin/example-threaded-server: $(call objects,examples/threaded_server.c)
$(BUILD)/bin/example-tagged: $(call objects,examples/tagged.c)
$(BUILD)/bin/example-named: $(call objects,examples/named.c)
$(BUILD)/bin/example-strided: $(call objects,examples/strided.c)
$(BUILD)/bin/example-scalable: $(call objects,examples/scalable.c)
$(BUILD)/bin/example-stx: $(call objects,examples/stx.c)
$(BUILD)/bin/example-choose: $(call objects,examples/choose.c)
$(EXAMPLES): $(call objects,examples/common.c) $(REGISTRY)
	$(LINK_PROGRAM)

PROGRAMS += $(EXAMPLES)

# A provider that traces calls. Like the programs, it is built but not installed.
$(BUILD)/lib/libdaplotrace.so.2: $(call objects,examples/trace/*.c) $(REGISTRY) examples/trace/trace.map
	$(LINK_LIBRARY)
all: $(BUILD)/lib/libdaplotrace.so.2

## demo: lists the adapters, connects two processes, and prints latency and bandwidth
demo:
	test/scripts/install-packages build
	echo 'Building.'
	$(MAKE) -s $(IN_PARALLEL) $(SOFT) $(BUILD)/bin/datinfo $(BUILD)/bin/datperf \
		$(if $(wildcard /sys/class/infiniband/*),$(LIBRARIES))
	examples/demo $(BUILD)

## demo-verbs: the same on cma, scm and ucm, on Soft-RoCE in an emulated guest
demo-verbs:
	test/scripts/install-packages build
	echo 'Building.'
	$(MAKE) -s $(IN_PARALLEL) all
	examples/demo-verbs $(BUILD)
.PHONY: demo demo-verbs
