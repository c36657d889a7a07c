$(eval $(call provider,SCM,libdaploscm.so.2,DAPL_SCM_2.0,openib_scm/*.c,$(VERBS_OBJECTS) $(HANDSHAKE_OBJECTS),-libverbs))
