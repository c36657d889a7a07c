# The transport on verbs, which the verbs providers link.
VERBS_OBJECTS := $(call objects,openib_common/*.c)
$(VERBS_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
