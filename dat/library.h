/* Loading a provider's shared library. */
#pragma once

#include <dat2/dat_registry.h>

struct library {
	void *handle;
	DAT_PROVIDER_INIT_FUNC init;
	DAT_PROVIDER_FINI_FUNC fini; /* May be null. */
};

enum library_result {
	LIBRARY_LOADED,
	LIBRARY_ABSENT,
	LIBRARY_UNUSABLE, /* It is there, but does not load or is no provider. */
};

/* On failure, *cause says why. That text lasts until the thread's next call of the dynamic loader. */
/* The scope is RTLD_GLOBAL or RTLD_LOCAL. */
enum library_result library_load(struct library *library, const char *file, int scope, const char **cause);
void library_unload(const struct library *library);
