/* Opens a provider as MPI libraries do: through a registry that is not linked, but loaded with RTLD_LOCAL. */
#include <dat2/udat.h>
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

#define FUNCTION(registry, name) ((__typeof__(&(name)))find(registry, #name))

static void *find(void *registry, const char *name)
{
	void *function = dlsym(registry, name);

	if (!function)
		errx(EXIT_FAILURE, "%s", dlerror());
	return function;
}

static void check(DAT_RETURN status, const char *what)
{
	if (status != DAT_SUCCESS)
		errx(EXIT_FAILURE, "%s returned %#x", what, status);
}

static void *load(const char *library)
{
	void *registry = dlopen(library, RTLD_NOW | RTLD_LOCAL);

	if (!registry)
		errx(EXIT_FAILURE, "%s", dlerror());
	return registry;
}

static void open_and_close(const char *library, char *provider)
{
	void *registry = load(library);
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	DAT_EVD_PARAM param;

	check(FUNCTION(registry, dat_ia_openv)(provider, 8, &async_evd, &ia, DAT_VERSION_MAJOR, DAT_VERSION_MINOR,
					       DAT_THREADSAFE),
	      "dat_ia_open");
	/* The adapter, with its thread, outlives the last reference to the registry. */
	dlclose(registry);
	registry = load(library);
	/* For this answer the provider must call back into the registry. */
	check(FUNCTION(registry, dat_evd_query)(async_evd, DAT_EVD_FIELD_ALL, &param), "dat_evd_query");
	check(FUNCTION(registry, dat_ia_close)(param.ia_handle, DAT_CLOSE_GRACEFUL_FLAG), "dat_ia_close");
	dlclose(registry);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(EXIT_FAILURE, "usage: %s REGISTRY-LIBRARY PROVIDER", argv[0]);
	open_and_close(argv[1], argv[2]);
	open_and_close(argv[1], argv[2]);
	return EXIT_SUCCESS;
}
