$(eval $(call provider,UCM,libdaploucm.so.2,DAPL_OCM_2.0,openib_ucm/*.c,$(VERBS_OBJECTS) $(HANDSHAKE_OBJECTS),-libverbs))
