#include "dat/library.h"

#include "dat/locks.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>

/* DAPL's providers call the registry without naming it as a dependency, so RTLD_LOCAL would hide it from them. */
static void make_registry_global(void)
{
	static void *registry;
	Dl_info self;
	if (!registry && dladdr(&registry, &self))
		registry = dlopen(self.dli_fname, RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD);
}

/* Only the loader's message tells a missing file from a missing dependency: it begins with what was not found. */
static bool says_absent(const char *message, const char *file)
{
	size_t length = strlen(file);
	return strncmp(message, file, length) == 0 && message[length] == ':' && strstr(message, strerror(ENOENT));
}

static enum library_result load(struct library *library, const char *file, int scope, const char **cause)
{
	make_registry_global();
	library->handle = dlopen(file, RTLD_NOW | scope);
	if (!library->handle) {
		*cause = dlerror();
		return says_absent(*cause, file) ? LIBRARY_ABSENT : LIBRARY_UNUSABLE;
	}
	library->init = (DAT_PROVIDER_INIT_FUNC)dlsym(library->handle, DAT_PROVIDER_INIT_FUNC_STR);
	library->fini = (DAT_PROVIDER_FINI_FUNC)dlsym(library->handle, DAT_PROVIDER_FINI_FUNC_STR);
	if (!library->init) {
		dlclose(library->handle);
		*cause = "it is not a DAT provider, as it has no " DAT_PROVIDER_INIT_FUNC_STR;
		return LIBRARY_UNUSABLE;
	}
	return LIBRARY_LOADED;
}

enum library_result library_load(struct library *library, const char *file, int scope, const char **cause)
{
	lock_tables();
	enum library_result result = load(library, file, scope, cause);
	unlock_tables();
	return result;
}

void library_unload(const struct library *library)
{
	lock_tables();
	dlclose(library->handle);
	unlock_tables();
}
