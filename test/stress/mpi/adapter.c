#include "test/stress/mpi/adapter.h"

#include <dat2/datx.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
	/* Each peer can cause a refusal, an establishment and an end. */
	EVENTS_PER_PEER = 3
};

/* Dapple's libraries and DAPL 2.1.10's have the same names. */
static int check_origin(struct dl_phdr_info *library, size_t size, void *folder)
{
	const char *name = strrchr(library->dlpi_name, '/');
	char found[PATH_MAX];
	char expected[PATH_MAX];

	(void)size;
	if (!name || !(strstr(name, "/libdat2.") || strstr(name, "/libdapl")))
		return 0;
	if (!realpath(library->dlpi_name, found) || !realpath(folder, expected) ||
	    strcmp(dirname(found), expected) != 0)
		fail("%s is loaded, which is not in %s", library->dlpi_name, (const char *)folder);
	return 0;
}

static DAT_EVD_HANDLE create_evd(const struct adapter *adapter, DAT_COUNT length, DAT_EVD_FLAGS streams)
{
	DAT_EVD_HANDLE evd;

	must(dat_evd_create(adapter->ia, length, DAT_HANDLE_NULL, streams, &evd));
	return evd;
}

void adapter_open(struct adapter *adapter, const struct job *job, DAT_COUNT completions_per_peer,
		  struct listener *listener)
{
	const DAT_COUNT events = EVENTS_PER_PEER * (DAT_COUNT)job->ranks;
	const DAT_COUNT peers_per_evd = job->evd_per_peer ? 1 : (DAT_COUNT)job->ranks;
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_ATTR attr;

	waiting_for("its adapter to open");
	must(dat_ia_open(job->provider, events, &async_evd, &adapter->ia));
	if (job->libraries)
		dl_iterate_phdr(check_origin, (void *)job->libraries);
	adapter->has_mapped_memory = job->mapped;
	must(dat_pz_create(adapter->ia, &adapter->pz));
	adapter->completion_evds = job->evd_per_peer ? job->ranks : 1;
	for (uint32_t i = 0; i < adapter->completion_evds; i++)
		adapter->completions[i] = create_evd(adapter, completions_per_peer * peers_per_evd, DAT_EVD_DTO_FLAG);
	adapter->connection_events = create_evd(adapter, events, DAT_EVD_CONNECTION_FLAG);
	adapter->connection_requests = create_evd(adapter, events, DAT_EVD_CR_FLAG);
	must(dat_psp_create_any(adapter->ia, &listener->qualifier, adapter->connection_requests, DAT_PSP_CONSUMER_FLAG,
				&adapter->psp));
	must(dat_ia_query(adapter->ia, NULL, DAT_IA_FIELD_ALL, &attr, 0, NULL));
	memcpy(&listener->address, attr.ia_address_ptr, sizeof(listener->address));
}

void adapter_close(struct adapter *adapter)
{
	waiting_for("its adapter to close");
	must(dat_psp_free(adapter->psp));
	must(dat_evd_free(adapter->connection_requests));
	must(dat_evd_free(adapter->connection_events));
	for (uint32_t i = 0; i < adapter->completion_evds; i++)
		must(dat_evd_free(adapter->completions[i]));
	must(dat_pz_free(adapter->pz));
	must(dat_ia_close(adapter->ia, DAT_CLOSE_GRACEFUL_FLAG));
}

void *map_memory(const struct adapter *adapter, size_t size)
{
	void *start;

	if (adapter->has_mapped_memory) {
		must(datx_memory_alloc(adapter->ia, size, &start));
		return start;
	}
	start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		fail("mmap: %s", strerror(errno));
	return start;
}

void unmap_memory(const struct adapter *adapter, void *start, size_t size)
{
	if (adapter->has_mapped_memory)
		must(datx_memory_free(adapter->ia, start));
	else if (munmap(start, size) != 0)
		fail("munmap: %s", strerror(errno));
}

struct region register_memory(const struct adapter *adapter, void *start, size_t size)
{
	struct region region;
	DAT_VLEN registered_size;
	DAT_VADDR registered_start;

	must(dat_lmr_create(adapter->ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = start }, size,
			    adapter->pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &region.lmr, &region.local_key,
			    &region.remote_key, &registered_size, &registered_start));
	return region;
}

bool dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	const DAT_RETURN status = dat_evd_dequeue(evd, event);

	if (DAT_GET_TYPE(status) == DAT_QUEUE_EMPTY)
		return false;
	check_status(status, "dat_evd_dequeue");
	return true;
}
