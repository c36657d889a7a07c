/*
 * Usage: probe REGISTRY [NAME]...
 * Loads a registry as a plug-in host does, with RTLD_LOCAL, then counts its entries and tries each name.
 */
#include "test/unit/registry/mock.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define LOOK_UP(library, function) ((__typeof__(&(function)))dlsym(library, #function))

struct mock mock;

int main(int argc, char **argv)
{
	void *registry = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
	if (!registry)
		return EXIT_FAILURE;
	setvbuf(stdout, NULL, _IONBF, 0);

	DAT_COUNT count = -1;
	LOOK_UP(registry, dat_registry_list_providers)(0, &count, NULL);
	printf("%d entries\n", count);

	for (int i = 2; i < argc; i++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
		DAT_IA_HANDLE ia;
		DAT_RETURN status = LOOK_UP(registry, dat_ia_openv)(argv[i], 8, &async_evd, &ia, 2, 0, DAT_FALSE);
		if (status == DAT_SUCCESS)
			status = LOOK_UP(registry, dat_ia_close)(ia, DAT_CLOSE_DEFAULT);
		printf("%s %s\n", argv[i], status == DAT_SUCCESS ? "opens" : "fails");
	}
	return EXIT_SUCCESS;
}
