/* Tries each of the registry's entries in turn, as MPI libraries do, and prints how it went. */
#include <dat2/udat.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	MAX_ENTRIES = 100
};

int main(void)
{
	static DAT_PROVIDER_INFO entries[MAX_ENTRIES];
	DAT_PROVIDER_INFO *list[MAX_ENTRIES];
	for (size_t i = 0; i < MAX_ENTRIES; i++)
		list[i] = &entries[i];
	DAT_COUNT count;
	if (dat_registry_list_providers(MAX_ENTRIES, &count, list) != DAT_SUCCESS)
		return EXIT_FAILURE;

	for (DAT_COUNT i = 0; i < count; i++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
		DAT_IA_HANDLE ia;
		DAT_RETURN status = dat_ia_open(entries[i].ia_name, 8, &async_evd, &ia);
		if (status == DAT_SUCCESS)
			status = dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG);
		printf("%s %s\n", entries[i].ia_name, status == DAT_SUCCESS ? "opens" : "fails");
	}
	return EXIT_SUCCESS;
}
