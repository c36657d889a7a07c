CMA := $(BUILD)/lib/libdaplofa.so.2
CMA_OBJECTS := $(call objects,openib_cma/*.c)
LIBRARIES += $(CMA)

$(CMA_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
$(CMA): $(CORE_OBJECTS) $(VERBS_OBJECTS) $(CMA_OBJECTS) $(REGISTRY) openib_cma/libdaplofa.map
	$(LINK_LIBRARY) -lrdmacm -libverbs
