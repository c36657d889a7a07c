# The transport on verbs, which cma, scm and ucm link; and what only scm and ucm share.
VERBS_OBJECTS := $(call objects,openib_common/discovery/*.c openib_common/verbs/*.c)
HANDSHAKE_OBJECTS := $(call objects,openib_common/handshake/*.c)
$(VERBS_OBJECTS) $(HANDSHAKE_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
