/* Owning a name at an address, and answering for it on the event loop. Under the adapter's mutex. */
#pragma once

#include "dapl/name/config.h"
#include "dapl/name/wire.h"
#include "dapl/util/event_loop.h"

struct name_publisher {
	/* Set by the owner. */
	struct event_loop *loop;
	struct name name;
	DAT_CONN_QUAL qualifier;
	uint64_t *answers; /* counts them, unless it is null */

	const struct adapter_info *info;
	union address at; /* with the port that it has got */
	int claim_fd;	  /* the Unix socket that keeps others from the name, or -1 */
	struct watch socket;
};

/* A null `at` means the adapter's own host. The codes are those of datx_name_publish. */
DAT_RETURN name_publisher_start(struct name_publisher *publisher, const struct name_config *config,
				const DAT_SOCK_ADDR *at);
/* Call it only after name_publisher_start. */
void name_publisher_stop(struct name_publisher *publisher);
