/* One question for a name: whom to ask and when, and which answer counts. resolver.h does the waiting. */
#pragma once

#include "dapl/name/config.h"
#include "dapl/name/wire.h"

struct name_query {
	int fd;
	union address host;
	uint16_t base_port;
	struct name_message message;
	uint64_t wait; /* after the last round; 0 before the first */
};

DAT_RETURN name_query_open(struct name_query *query, const struct name_config *config, const DAT_SOCK_ADDR *host,
			   const struct name *name);
void name_query_close(struct name_query *query);
/* Sends a round of queries, and returns how long to wait before the next. */
uint64_t name_query_ask(struct name_query *query);
/* Reads what has come. It gives DAT_QUEUE_EMPTY while there is no answer, and any other code is final. */
DAT_RETURN name_query_take_answer(struct name_query *query, struct name_target *target);
