UCM := $(BUILD)/lib/libdaploucm.so.2
UCM_OBJECTS := $(call objects,openib_ucm/*.c)
LIBRARIES += $(UCM)

$(UCM_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
$(UCM): $(CORE_OBJECTS) $(VERBS_OBJECTS) $(HANDSHAKE_OBJECTS) $(UCM_OBJECTS) $(REGISTRY) openib_ucm/libdaploucm.map
	$(LINK_LIBRARY) -libverbs
