#include "dat/conf/providers.h"

#include <string.h>

const struct known_provider known_providers[PROVIDER_COUNT] = {
	[PROVIDER_OTHER] = { .port_suffix = "" },
	[PROVIDER_CMA] = { "cma", "libdaplofa.so.2", " 0" },
	[PROVIDER_SCM] = { "scm", "libdaploscm.so.2", " 1" },
	[PROVIDER_UCM] = { "ucm", "libdaploucm.so.2", " 1" },
	[PROVIDER_SOFT] = { "soft", "libdaplosoft.so.2", "" },
};

enum provider provider_of_library(const char *path)
{
	for (enum provider provider = PROVIDER_OTHER + 1; provider < PROVIDER_COUNT; provider++) {
		const char *library = known_providers[provider].library;
		if (strncmp(basename(path), library, strcspn(library, ".") + 1) == 0)
			return provider;
	}
	return PROVIDER_OTHER;
}
