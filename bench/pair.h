/* Two pinned processes with an adapter each, for benchmarks that connect them. */
#pragma once

#include "bench/loopback.h"
#include "bench/partner.h"

#include <netinet/in.h>

struct pair {
	struct partner partner;
	struct loopback adapter;
	struct sockaddr_in6 peer_address;
	DAT_CONN_QUAL peer_qualifier;
};

/* Forks, and opens the provider in both processes. */
void open_pair(struct pair *pair, char *provider, char *const cpus[2]);
/* Both call it. The parent connects its endpoint to the child's, and both get the event that ends that. */
DAT_EVENT connect_pair(const struct pair *pair, const struct end *end, DAT_EVENT_NUMBER request,
		       DAT_EVENT_NUMBER established);
/* Both call it, and it returns in the parent alone. */
void close_pair(const struct pair *pair);
