QUICK_PROGRAMS += $(BUILD)/test/model

$(BUILD)/test/model: $(call objects,test/model/*.c) $(CONFORMANCE_BASE) $(REGISTRY)
	$(LINK_PROGRAM) -lcmocka

SOAK_SECONDS ?= 600

soak:
	test/tools/install-packages build guest test
	$(MAKE) all $(BUILD)/test/model
	test/model/soak $(BUILD) $(SOAK_SECONDS)
.PHONY: soak
