EXAMPLES := $(BUILD)/bin/example-server $(BUILD)/bin/example-client

$(EXAMPLES): $(BUILD)/bin/example-%: $(BUILD)/obj/examples/%.o $(BUILD)/obj/examples/common.o $(REGISTRY)
	$(LINK_PROGRAM)

PROGRAMS += $(EXAMPLES)

demo demo-verbs:
	test/tools/install-packages build
	$(MAKE) all
	examples/$@ $(BUILD)
.PHONY: demo demo-verbs
