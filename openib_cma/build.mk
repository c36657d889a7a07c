$(eval $(call provider,CMA,libdaplofa.so.2,DAPL_CMA_2.0,openib_cma/*.c,$(VERBS_OBJECTS),-lrdmacm -libverbs))
