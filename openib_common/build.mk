# What scm and ucm share, and the transport on verbs, which all three link.
FABRIC_OBJECTS := $(call objects,$(addprefix openib_common/,fabric_port.c handshake.c message.c path.c resolver.c))
VERBS_OBJECTS := $(filter-out $(FABRIC_OBJECTS),$(call objects,openib_common/*.c))
$(VERBS_OBJECTS) $(FABRIC_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
