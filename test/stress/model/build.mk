QUICK_PROGRAMS += $(BUILD)/test/model

$(BUILD)/test/model: $(call objects,test/stress/model/*.c) $(CONFORMANCE_BASE) $(REGISTRY)
	$(LINK_PROGRAM) -lcmocka

SOAK_SECONDS ?= 600

## soak: runs the model test with new seeds for a long time
soak:
	test/scripts/install-packages build guest test
	$(MAKE) all $(BUILD)/test/model $(BUILD)/test/mpi
	test/stress/model/soak $(BUILD) $(SOAK_SECONDS)
.PHONY: soak
