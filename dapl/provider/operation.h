/* The operations that can be posted, and what the core needs to know of each. */
#pragma once

#include <dat2/dat_ib_extensions.h>
#include <stdbool.h>

/* The first four are DAT's ordinary operations, with DAT's numbers. */
enum operation {
	OPERATION_SEND = DAT_DTO_SEND,
	OPERATION_WRITE = DAT_DTO_RDMA_WRITE,
	OPERATION_READ = DAT_DTO_RDMA_READ,
	OPERATION_RECEIVE = DAT_DTO_RECEIVE,
	OPERATION_WRITE_IMMEDIATE,
	OPERATION_FETCH_AND_ADD,
	OPERATION_COMPARE_AND_SWAP,
	OPERATION_SEND_INVALIDATE,
	OPERATION_BIND,
	OPERATION_SEND_DATAGRAM,
	/* How the core marks a slot; the transport sees a receive. */
	OPERATION_RECEIVE_DATAGRAM,
	OPERATION_RECEIVE_SHARED,
	/* These give no event. For the first two the transport sees a marker, and only a probe's failure counts. */
	OPERATION_DRAIN,
	OPERATION_KEEPALIVE,
	OPERATION_UNBIND, /* stands for the request that a device needs before it binds a window again */
	OPERATION_COUNT
};

struct operation_traits {
	const char *name;	 /* in the message about its failure */
	DAT_EP_COUNTERS counter; /* of its posts, or 0 */
	bool is_hidden;		 /* it is the core's own, and gives no event */
	bool is_receive;
	bool is_datagram;
	bool is_atomic;
	bool needs_remote;
};

/* In a header, so that the compiler folds the tests of an operation that it knows. */
static const struct operation_traits operation_traits[OPERATION_COUNT] = {
	[OPERATION_SEND] = { .name = "send", .counter = DCNT_EP_POST_SEND },
	[OPERATION_WRITE] = { .name = "RDMA write", .counter = DCNT_EP_POST_WRITE, .needs_remote = true },
	[OPERATION_READ] = { .name = "RDMA read", .counter = DCNT_EP_POST_READ, .needs_remote = true },
	[OPERATION_RECEIVE] = { .name = "receive", .counter = DCNT_EP_POST_RECV, .is_receive = true },
	[OPERATION_WRITE_IMMEDIATE] = { .name = "RDMA write with immediate data",
					.counter = DCNT_EP_POST_WRITE_IMM,
					.needs_remote = true },
	[OPERATION_FETCH_AND_ADD] = { .name = "fetch-and-add",
				      .counter = DCNT_EP_POST_FETCH_ADD,
				      .is_atomic = true,
				      .needs_remote = true },
	[OPERATION_COMPARE_AND_SWAP] = { .name = "compare-and-swap",
					 .counter = DCNT_EP_POST_CMP_SWAP,
					 .is_atomic = true,
					 .needs_remote = true },
	[OPERATION_SEND_INVALIDATE] = { .name = "send", .counter = DCNT_EP_POST_SEND },
	[OPERATION_BIND] = { .name = "bind" },
	[OPERATION_SEND_DATAGRAM] = { .name = "datagram send", .counter = DCNT_EP_POST_SEND_UD, .is_datagram = true },
	[OPERATION_RECEIVE_DATAGRAM] = { .name = "datagram receive", .is_receive = true, .is_datagram = true },
	[OPERATION_RECEIVE_SHARED] = { .name = "receive", .is_receive = true },
	[OPERATION_DRAIN] = { .name = "drain request", .is_hidden = true },
	[OPERATION_KEEPALIVE] = { .name = "keep-alive", .is_hidden = true },
	[OPERATION_UNBIND] = { .name = "unbind", .is_hidden = true },
};

/* Whether a plain DTO event describes it, with the operation's own number. This one test is on the data path. */
static inline bool operation_is_ordinary(enum operation operation)
{
	return operation <= OPERATION_RECEIVE;
}
