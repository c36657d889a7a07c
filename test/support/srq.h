/* Shared receive queues and their endpoints. */
#pragma once

#include "test/support/side.h"

/* In the side's zone. The test is skipped if the provider has none. */
DAT_SRQ_HANDLE create_srq(const struct side *side, DAT_COUNT depth);
DAT_SRQ_PARAM query_srq(DAT_SRQ_HANDLE srq);

/* Makes an endpoint on the side's zone and EVDs, with the default attributes. */
DAT_RETURN try_create_srq_ep(const struct side *side, DAT_SRQ_HANDLE srq, DAT_EP_HANDLE *ep);
/* A side with such an endpoint and everything else shared. */
struct side *srq_sibling_of(const struct side *side, DAT_SRQ_HANDLE srq);

/* Receive number n has cookie n, and uses the side's slot n. */
DAT_RETURN post_shared_receive(const struct side *side, DAT_SRQ_HANDLE srq, uint64_t n);
void post_shared_receives(const struct side *side, DAT_SRQ_HANDLE srq, uint64_t first, uint64_t end);

/* Sends the pattern of n, which takes receive n and completes on the receiver's endpoint. */
void send_to_shared_receive(const struct side *sender, const struct side *receiver, uint64_t n);

/* The same as connect_pair, with new endpoints: the client's has its own receives, and the server's the queue's. */
struct srq_link {
	struct side *client, *server;
};
struct srq_link connect_to_srq(const struct side *client, const struct side *server, DAT_SRQ_HANDLE srq);
