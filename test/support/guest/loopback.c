#include "test/support/guest/loopback.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "test/support/guest/real_verbs.h"

enum {
	MAX_REAL_GIDS = 64
};

union ibv_gid gid_from(const char *text)
{
	union ibv_gid gid;

	if (inet_pton(AF_INET6, text, gid.raw) != 1)
		abort();
	return gid;
}

struct ibv_ah_attr loopback_path(struct ibv_context *context)
{
	struct ibv_ah_attr path = { .is_global = 1, .port_num = 1, .grh = { gid_from(HOST_GID), .hop_limit = 1 } };
	struct ibv_gid_entry entries[MAX_REAL_GIDS];
	const ssize_t count = VERBS(_ibv_query_gid_table)(context, entries, MAX_REAL_GIDS, 0, sizeof(entries[0]));

	for (ssize_t i = 0; i < count; i++)
		if (memcmp(entries[i].gid.raw, path.grh.dgid.raw, sizeof(path.grh.dgid.raw)) == 0)
			path.grh.sgid_index = (uint8_t)entries[i].gid_index;
	return path;
}
