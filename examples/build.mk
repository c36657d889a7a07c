EXAMPLES := $(addprefix $(BUILD)/bin/example-,server client srq-server choose)

$(BUILD)/bin/example-server: $(call objects,examples/server.c)
$(BUILD)/bin/example-client: $(call objects,examples/client.c)
$(BUILD)/bin/example-srq-server: $(call objects,examples/srq_server.c)
$(BUILD)/bin/example-choose: $(call objects,examples/choose.c)
$(EXAMPLES): $(call objects,examples/common.c) $(REGISTRY)
	$(LINK_PROGRAM)

PROGRAMS += $(EXAMPLES)

# A provider that traces calls. Like the programs, it is built but not installed.
$(BUILD)/lib/libdaplotrace.so.2: $(call objects,examples/trace/*.c) $(REGISTRY) examples/trace/trace.map
	$(LINK_LIBRARY)
all: $(BUILD)/lib/libdaplotrace.so.2

demo demo-verbs:
	test/scripts/install-packages build
	$(MAKE) all
	examples/$@ $(BUILD)
.PHONY: demo demo-verbs
