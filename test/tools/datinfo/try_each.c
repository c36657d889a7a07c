/*
 * Usage: try_each [NAME | !COMMAND]...
 * Tries each name in turn and prints how it went. With none it tries the registry's list, as MPI libraries do.
 */
#include <dat2/udat.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	MAX_ENTRIES = 100
};

static void try(char *name)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	DAT_RETURN status = dat_ia_open(name, 8, &async_evd, &ia);
	if (status == DAT_SUCCESS)
		status = dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG);
	printf("%s %s\n", name, status == DAT_SUCCESS ? "opens" : "fails");
}

static int try_listed(void)
{
	static DAT_PROVIDER_INFO entries[MAX_ENTRIES];
	DAT_PROVIDER_INFO *list[MAX_ENTRIES];
	for (size_t i = 0; i < MAX_ENTRIES; i++)
		list[i] = &entries[i];
	DAT_COUNT count;
	if (dat_registry_list_providers(MAX_ENTRIES, &count, list) != DAT_SUCCESS)
		return EXIT_FAILURE;
	for (DAT_COUNT i = 0; i < count; i++)
		try(entries[i].ia_name);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (argv[i][0] != '!')
			try(argv[i]);
		else if (system(argv[i] + 1) != 0) /* NOLINT(cert-env33-c): the test's own command */
			return EXIT_FAILURE;
	}
	return argc > 1 ? EXIT_SUCCESS : try_listed();
}
