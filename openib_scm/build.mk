SCM := $(BUILD)/lib/libdaploscm.so.2
SCM_OBJECTS := $(call objects,openib_scm/*.c)
LIBRARIES += $(SCM)

$(SCM_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
$(SCM): $(CORE_OBJECTS) $(VERBS_OBJECTS) $(HANDSHAKE_OBJECTS) $(SCM_OBJECTS) $(REGISTRY) openib_scm/libdaploscm.map
	$(LINK_LIBRARY) -libverbs
