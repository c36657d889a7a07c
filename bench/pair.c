#include "bench/pair.h"

#include <string.h>
#include <sys/resource.h>

void open_pair(struct pair *pair, char *provider, char *const cpus[2])
{
	struct loopback *adapter = &pair->adapter;
	DAT_PSP_HANDLE psp;
	struct rlimit files;

	pair->partner = fork_partner(cpus);
	require(getrlimit(RLIMIT_NOFILE, &files) == 0, "getrlimit");
	files.rlim_cur = files.rlim_max;
	require(setrlimit(RLIMIT_NOFILE, &files) == 0, "setrlimit");

	open_adapter(adapter, provider);
	MUST(dat_psp_create_any(adapter->ia, &pair->peer_qualifier, adapter->requests, DAT_PSP_CONSUMER_FLAG, &psp));
	memcpy(&pair->peer_address, adapter->attr.ia_address_ptr, sizeof(pair->peer_address));
	trade(&pair->partner, &pair->peer_address, sizeof(pair->peer_address));
	trade(&pair->partner, &pair->peer_qualifier, sizeof(pair->peer_qualifier));
}

DAT_EVENT connect_pair(const struct pair *pair, const struct end *end, DAT_EVENT_NUMBER request,
		       DAT_EVENT_NUMBER established)
{
	if (pair->partner.is_parent)
		MUST(dat_ep_connect(end->ep, (DAT_IA_ADDRESS_PTR)&pair->peer_address, pair->peer_qualifier,
				    DAT_TIMEOUT_INFINITE, 0, NULL, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	else
		MUST(dat_cr_accept(expect(pair->adapter.requests, request).event_data.cr_arrival_event_data.cr_handle,
				   end->ep, 0, NULL));
	return expect(end->connections, established);
}

void close_pair(const struct pair *pair)
{
	meet(&pair->partner);
	MUST(dat_ia_close(pair->adapter.ia, DAT_CLOSE_ABRUPT_FLAG));
	end_partner(&pair->partner);
}
