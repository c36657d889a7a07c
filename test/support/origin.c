#include "test/support/origin.h"

#include "test/support/cleanup.h"

#include <dat2/dat_registry.h>
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static char *real_path(const char *path)
{
	char *real = realpath(path, scratch(PATH_MAX));

	if (!real)
		fail_at(HERE, "%s does not exist", path);
	return real;
}

char *build_path(const char *relative)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/../%s", dirname(real_path("/proc/self/exe")), relative);
	return real_path(path);
}

static char *library_of(const void *function)
{
	Dl_info found;

	require(dladdr(function, &found) != 0);
	return real_path(found.dli_fname);
}

/* Every handle but an adapter's begins with a pointer to its provider's table. */
static const DAT_PROVIDER *provider_table(const struct side *side)
{
	return *(DAT_PROVIDER *const *)side->pz;
}

const char *provider_library(const struct side *side)
{
	return library_of((const void *)provider_table(side)->ia_open_func);
}

static void assert_in_folder(const void *function, const char *folder)
{
	const char *library = library_of(function);

	if (strncmp(library, folder, strlen(folder)) != 0 || library[strlen(folder)] != '/')
		fail_at(HERE, "%s is loaded, which is not in %s", library, folder);
}

void assert_libraries_are_ours(void)
{
	const char *folder = build_path("lib");

	assert_in_folder(dlsym(RTLD_DEFAULT, "dat_ia_openv"), folder);

	const char *table = (const char *)provider_table(open_side());

	for (size_t at = offsetof(DAT_PROVIDER, ia_open_func); at < sizeof(DAT_PROVIDER); at += sizeof(void *)) {
		const void *function;

		memcpy(&function, table + at, sizeof(function));
		assert_in_folder(function, folder);
	}
}
