/* The real libraries, below the fake. */
#pragma once

#include <dlfcn.h>
#include <infiniband/verbs.h>

/* By library, since RTLD_NEXT may find a function's oldest version. */
#define REAL(library, function)                                                                                        \
	({                                                                                                             \
		static __typeof__(function) *_Atomic found;                                                            \
		if (!found)                                                                                            \
			found = (__typeof__(function) *)dlsym(dlopen(library, RTLD_NOW | RTLD_NOLOAD), #function);     \
		(__typeof__(function) *)found;                                                                         \
	})
#define VERBS(function) REAL("libibverbs.so.1", function)

/* A guest's devices all have one driver. */
extern struct ibv_context_ops real_ops;
