$(eval $(call provider,SOFT,libdaplosoft.so.2,DAPL_SOFT_2.0,soft/*.c soft/*/*.c))
