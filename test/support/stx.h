/* Shared transmit contexts and their endpoints. */
#pragma once

#include "test/support/suite.h"

/* On the side's request EVD. */
DATX_STX_HANDLE create_stx(const struct side *side, DAT_COUNT depth);
DAT_COUNT outstanding(DATX_STX_HANDLE stx);

/* Makes an endpoint on the side's zone and its other EVDs. */
DAT_RETURN try_create_stx_ep(const struct side *side, DATX_STX_HANDLE stx, const DAT_EP_ATTR *attributes,
			     DAT_EP_HANDLE *ep);
/* A side with such an endpoint, whose queues have that depth, and everything else shared. */
struct side *stx_sibling_of(const struct side *side, DATX_STX_HANDLE stx, DAT_COUNT depth);

/* The same as connect_pair, with new endpoints. The client's is the context's, and the server's is ordinary. */
struct stx_link {
	struct side *client, *server;
};
struct stx_link connect_from_stx(const struct side *client, const struct side *server, DATX_STX_HANDLE stx,
				 DAT_COUNT depth);

#define assert_full(call) assert_error_type(call, DAT_INSUFFICIENT_RESOURCES)

/*
 * On an idle context, exactly its depth of writes can be posted through two new connections, and then they complete.
 * So no place has been lost, and none has been given back twice.
 */
void assert_budget_is_whole(const struct side *client, const struct side *server, DATX_STX_HANDLE stx);
