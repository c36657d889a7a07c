SOFT := $(BUILD)/lib/libdaplosoft.so.2
SOFT_OBJECTS := $(call objects,soft/*.c soft/*/*.c)
LIBRARIES += $(SOFT)

$(SOFT_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
$(SOFT): $(CORE_OBJECTS) $(SOFT_OBJECTS) $(REGISTRY) soft/libdaplosoft.map
	$(LINK_LIBRARY)
