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
	/* The core marks a slot with this; the transport sees a plain receive. */
	OPERATION_RECEIVE_DATAGRAM,
	OPERATION_RECEIVE_SHARED,
	/*
	 * These give no event. The transport sees the first two as drain requests, and only a keep-alive's failure
	 * counts.
	 */
	OPERATION_DRAIN,
	OPERATION_KEEPALIVE,
	OPERATION_UNBIND, /* stands for the request that a device needs before it binds a window again */
	OPERATION_PIECE,  /* of a layout, but for the last, whose event stands for all. The transport sees a write or a
			     read. */
	/* Nor do these, which complete to the endpoint's owner. The transport sees the ordinary operations. */
	OPERATION_OWN_SEND,
	OPERATION_OWN_READ,
	OPERATION_OWN_RECEIVE,
	OPERATION_COUNT
};

/* How posts are counted. */
enum post_kind {
	POST_MESSAGE, /* a send, or on a receive queue a receive */
	POST_WRITE,
	POST_READ,
	POST_WRITE_IMMEDIATE,
	POST_DATAGRAM,
	POST_FETCH_AND_ADD,
	POST_COMPARE_AND_SWAP,
	POST_BIND, /* a rebind may count twice */
	POST_KINDS
};

struct operation_traits {
	const char *name; /* in the message about its failure */
	enum post_kind counted_as;
	bool is_hidden; /* it is the core's own, and gives no event */
	bool is_owned;
	bool is_receive;
	bool is_datagram;
	bool is_atomic;
	bool needs_remote;
};

/* In a header, so that the compiler folds the tests of an operation that it knows. */
static const struct operation_traits operation_traits[OPERATION_COUNT] = {
	[OPERATION_SEND] = { .name = "send", .counted_as = POST_MESSAGE },
	[OPERATION_WRITE] = { .name = "RDMA write", .counted_as = POST_WRITE, .needs_remote = true },
	[OPERATION_READ] = { .name = "RDMA read", .counted_as = POST_READ, .needs_remote = true },
	[OPERATION_RECEIVE] = { .name = "receive", .counted_as = POST_MESSAGE, .is_receive = true },
	[OPERATION_WRITE_IMMEDIATE] = { .name = "RDMA write with immediate data",
					.counted_as = POST_WRITE_IMMEDIATE,
					.needs_remote = true },
	[OPERATION_FETCH_AND_ADD] = { .name = "fetch-and-add",
				      .counted_as = POST_FETCH_AND_ADD,
				      .is_atomic = true,
				      .needs_remote = true },
	[OPERATION_COMPARE_AND_SWAP] = { .name = "compare-and-swap",
					 .counted_as = POST_COMPARE_AND_SWAP,
					 .is_atomic = true,
					 .needs_remote = true },
	[OPERATION_SEND_INVALIDATE] = { .name = "send", .counted_as = POST_MESSAGE },
	[OPERATION_BIND] = { .name = "bind", .counted_as = POST_BIND },
	[OPERATION_SEND_DATAGRAM] = { .name = "datagram send", .counted_as = POST_DATAGRAM, .is_datagram = true },
	[OPERATION_RECEIVE_DATAGRAM] = { .name = "datagram receive", .is_receive = true, .is_datagram = true },
	[OPERATION_RECEIVE_SHARED] = { .name = "receive", .is_receive = true },
	[OPERATION_DRAIN] = { .name = "drain request", .is_hidden = true },
	[OPERATION_KEEPALIVE] = { .name = "keep-alive", .is_hidden = true },
	[OPERATION_UNBIND] = { .name = "unbind", .counted_as = POST_BIND, .is_hidden = true },
	[OPERATION_PIECE] = { .name = "piece of a layout", .is_hidden = true },
	[OPERATION_OWN_SEND] = { .name = "tagged send", .is_hidden = true, .is_owned = true },
	[OPERATION_OWN_READ] = { .name = "read of a tagged message", .is_hidden = true, .is_owned = true },
	[OPERATION_OWN_RECEIVE] = { .name = "tagged receive", .is_hidden = true, .is_owned = true, .is_receive = true },
};

/* Whether a plain DTO event describes the operation, under the same number. The data path makes only this test. */
static inline bool operation_is_ordinary(enum operation operation)
{
	return operation <= OPERATION_RECEIVE;
}
