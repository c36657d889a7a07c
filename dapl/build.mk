# The core, which every provider library links.
CORE_OBJECTS := $(call objects,dapl/*.c dapl/*/*.c)
$(CORE_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
