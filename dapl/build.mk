# The core, which every provider library links.
CORE_OBJECTS := $(call objects,dapl/*.c dapl/util/*.c)
$(CORE_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
