DATPERF_OBJECTS := $(call objects,tools/datperf/*.c)

# A jump through the PLT would be timed with every call.
$(DATPERF_OBJECTS): OBJECT_FLAGS := -fno-plt
DATPERF_OBJECTS += $(call objects,tools/common/json.c dat/conf/text.c)

$(BUILD)/bin/datperf: $(DATPERF_OBJECTS) $(REGISTRY)
	$(LINK_PROGRAM)

PROGRAMS += $(BUILD)/bin/datperf
