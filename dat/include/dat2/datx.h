/**
 * @file
 * Dapple's additions to DAT.
 *
 * Each call is an inline function over dat_extension_op(), so a program that uses one needs no new symbol, and still
 * starts on any other uDAPL. There the call gives DAT_NOT_IMPLEMENTED. An adapter has an addition if dat_ia_query()
 * lists the addition's named attribute with the value "TRUE". That is DATX_MEMORY for the calls on memory, and
 * DATX_TAGS for those on tag queues and tagged messages.
 *
 * @param ia The adapter.
 * @param tagq The tag queue.
 * @param cookie A value that comes back in the event.
 * @param match The messages that fit.
 */
#ifndef _DATX_H_
#define _DATX_H_

#include <dat2/udat.h>

#include <dat2/dat_extension.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The named attributes. */
#define DATX_ATTR_MEMORY "DATX_MEMORY"
#define DATX_ATTR_TAGS "DATX_TAGS"

/* The operations that the calls below pass to dat_extension_op(). */
typedef enum datx_op {
	DATX_MEMORY_ALLOC_OP = 0x100,
	DATX_MEMORY_FREE_OP,
	DATX_TAGQ_CREATE_OP = 0x110,
	DATX_TAGQ_FREE_OP,
	DATX_TAG_EP_CREATE_OP,
	DATX_TAG_SEND_OP,
	DATX_TAG_RECV_OP,
	DATX_TAG_PROBE_OP,
	DATX_TAG_RECV_CLAIMED_OP,
	DATX_TAG_CANCEL_OP
} DATX_OP;

/* Both events have dto_completion_event_data, and a DATX_TAG_INFO at the start of event_extension_data. */
#define DATX_TAG_SEND_EVENT ((DAT_EVENT_NUMBER)(DAT_EXTENSION_EVENT + 0x100))
#define DATX_TAG_RECV_EVENT ((DAT_EVENT_NUMBER)(DAT_EXTENSION_EVENT + 0x101))

/* What dat_get_handle_type() gives for a tag queue. */
#define DATX_HANDLE_TYPE_TAGQ ((DAT_HANDLE_TYPE)(DAT_HANDLE_TYPE_EXTENSION_BASE + 16))

typedef DAT_HANDLE DATX_TAGQ_HANDLE;

/* A field that is 0 gets its default. The last three hold for each connection. */
typedef struct datx_tagq_attr {
	DAT_COUNT max_receives;	   /* Outstanding at once: 1,024 by default, and up to 2^20. */
	DAT_COUNT slots;	   /* Messages in flight towards us: 32 by default, and from 2 to 1,024. */
	DAT_SEG_LENGTH eager_size; /* The longest that travels with its header: 4,096, and from 64 to 65,536. */
	DAT_SEG_LENGTH budget;	   /* Unmatched eager bytes: 256 KiB, and from two such messages to 32 MiB. */
} DATX_TAGQ_ATTR;

/* Bytes that lie in one region. An empty buffer needs no region. */
typedef struct datx_buffer {
	DAT_LMR_HANDLE lmr;
	void *address;
	DAT_SEG_LENGTH length;
} DATX_BUFFER;

/* A message fits if it is from that source, and its tag differs from this one only in the bits of `ignore`. */
typedef struct datx_match {
	DAT_EP_HANDLE source; /* Null for any. */
	DAT_UINT64 tag, ignore;
} DATX_MATCH;

typedef struct datx_tag_info {
	DAT_EP_HANDLE source;  /* Our endpoint of the message's connection. */
	DAT_UINT64 tag, claim; /* The claim is 0 unless datx_tag_probe() has made one. */
	DAT_SEG_LENGTH length; /* Of the whole message, even if it did not fit. */
} DATX_TAG_INFO;

/**
 * Allocates memory that peers on this host can map.
 *
 * The memory is zeroed and aligned to a page. Register it, or parts of it, with dat_lmr_create(). On the soft provider,
 * a peer in shared memory maps the allocation when it first uses one of those keys. From then on it writes, reads and
 * does atomics there with plain instructions, whether or not this process polls. Such a peer can reach the whole
 * allocation. Everywhere else this is ordinary memory, in huge pages where the system has them.
 *
 * Memory that peers can map takes one file descriptor, so make few allocations and divide them. Once half of the
 * process's descriptors are in use, new allocations are ordinary memory.
 *
 * A forked child must not use the memory, since it may share it with its parent. dat_ia_close() frees it.
 *
 * @param length The number of bytes, which is rounded up to whole pages.
 * @param address Receives the memory's address.
 * @retval DAT_INVALID_PARAMETER The length is 0, or @p address is null.
 * @retval DAT_INSUFFICIENT_RESOURCES There is not that much memory.
 * @see datx_memory_free()
 */
static inline DAT_RETURN datx_memory_alloc(DAT_IA_HANDLE ia, DAT_VLEN length, void **address)
{
	return dat_extension_op(ia, DATX_MEMORY_ALLOC_OP, length, address);
}

/**
 * Frees what datx_memory_alloc() has given.
 *
 * Free its regions first. While a peer is stopped in the middle of a copy into such a region, dat_lmr_free() gives
 * DAT_INVALID_STATE, and can be tried again.
 *
 * @param address The address that datx_memory_alloc() gave.
 * @retval DAT_INVALID_PARAMETER This adapter has no allocation that starts there.
 * @retval DAT_INVALID_STATE A region lies in the memory.
 */
static inline DAT_RETURN datx_memory_free(DAT_IA_HANDLE ia, void *address)
{
	return dat_extension_op(ia, DATX_MEMORY_FREE_OP, address);
}

/**
 * Creates a tag queue, which matches the messages of its endpoints to receives by their tags.
 *
 * A message that arrives takes the oldest receive that fits it. If there is none, the queue holds the message. A new
 * receive takes the earliest held message that fits. The messages of one connection are matched in the order of
 * sending, whatever their sizes, but they may complete in any order.
 *
 * A message counts against its connection's budget with its length, rounded up to a multiple of 64, and 64 more.
 *
 * @param pz The protection zone of its endpoints and of all their buffers.
 * @param evd The EVD for its events, which must have DAT_EVD_DTO_FLAG. Dequeuing or waiting there drives the queue.
 * @param attr The limits, or null for the defaults.
 * @param tagq Receives the handle.
 * @retval DAT_INVALID_PARAMETER A limit is out of its range.
 * @retval DAT_MODEL_NOT_SUPPORTED The adapter has no RDMA reads, or only one segment for each send.
 * @see datx_tag_ep_create(), datx_tag_recv(), datx_tagq_free()
 */
static inline DAT_RETURN datx_tagq_create(DAT_PZ_HANDLE pz, DAT_EVD_HANDLE evd, const DATX_TAGQ_ATTR *attr,
					  DATX_TAGQ_HANDLE *tagq)
{
	return dat_extension_op(pz, DATX_TAGQ_CREATE_OP, evd, attr, tagq);
}

/**
 * Frees a tag queue.
 *
 * Free its endpoints first, with dat_ep_free(). Each receive that is still posted ends with DAT_DTO_ERR_FLUSHED.
 *
 * @retval DAT_INVALID_STATE The queue still has an endpoint.
 */
static inline DAT_RETURN datx_tagq_free(DATX_TAGQ_HANDLE tagq)
{
	return dat_extension_op(tagq, DATX_TAGQ_FREE_OP);
}

/**
 * Creates an endpoint for tagged messages.
 *
 * Connect, disconnect, reset and free it with the ordinary calls. Its peer must be such an endpoint too. Ordinary posts
 * and dat_ep_modify() give DAT_INVALID_STATE.
 *
 * A graceful disconnect waits for the endpoint's sends, and for the messages that it has begun to receive. When the
 * connection ends, its sends are flushed, and so are the receives that name it or were receiving from it. The eager
 * messages that the queue holds from it can still be received, until the endpoint is reset or freed.
 *
 * @param connect_evd The EVD for its connection events.
 * @param max_sends How many sends may be outstanding, from 1 to 65,535.
 * @param ep Receives the handle.
 * @retval DAT_INSUFFICIENT_RESOURCES The adapter or the queue's EVD has no room for the endpoint's slots.
 * @see datx_tag_send(), dat_ep_connect(), dat_cr_accept()
 */
static inline DAT_RETURN datx_tag_ep_create(DATX_TAGQ_HANDLE tagq, DAT_EVD_HANDLE connect_evd, DAT_COUNT max_sends,
					    DAT_EP_HANDLE *ep)
{
	return dat_extension_op(tagq, DATX_TAG_EP_CREATE_OP, connect_evd, max_sends, ep);
}

/**
 * Sends a message with a tag.
 *
 * It ends with one DATX_TAG_SEND_EVENT, after which the buffer is free. A message of up to the peer's eager size goes
 * at once if the peer's budget has room for it. Any other stays in the buffer until a receive takes it, and the peer
 * then reads it from there. A send cannot be cancelled.
 *
 * @param ep A connected endpoint from datx_tag_ep_create(). On one whose connection has ended, the send is flushed.
 * @param from The message. Its region must allow remote reads.
 * @param tag Any number.
 * @param until_matched DAT_TRUE if the event must also show that a receive has taken the message.
 * @param flags DAT_COMPLETION_SUPPRESS_FLAG for no event on success, or DAT_COMPLETION_DEFAULT_FLAG.
 * @retval DAT_INSUFFICIENT_RESOURCES The endpoint has its most sends outstanding.
 * @retval DAT_INVALID_STATE The endpoint is not connected yet, is disconnecting, or is not for tagged messages.
 * @retval DAT_INVALID_PARAMETER The buffer does not lie in its region.
 * @retval DAT_PROTECTION_VIOLATION The region is in another protection zone.
 * @retval DAT_PRIVILEGES_VIOLATION The region lacks the right.
 * @retval DAT_LENGTH_ERROR The buffer is longer than the adapter's max_rdma_size.
 * @see datx_tag_recv()
 */
static inline DAT_RETURN datx_tag_send(DAT_EP_HANDLE ep, const DATX_BUFFER *from, DAT_UINT64 tag,
				       DAT_BOOLEAN until_matched, DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return dat_extension_op(ep, DATX_TAG_SEND_OP, from, tag, until_matched, cookie, flags);
}

/**
 * Posts a receive for the first message that fits.
 *
 * It ends with one DATX_TAG_RECV_EVENT. A message that is too long fills the buffer and gives DAT_DTO_ERR_LOCAL_LENGTH,
 * and the connection stays. If the buffer's region is freed first, the receive ends with DAT_DTO_ERR_LOCAL_PROTECTION.
 * The buffer is checked as in datx_tag_send(), with the same codes.
 *
 * The event has dto_completion_event_data, and a DATX_TAG_INFO at the start of event_extension_data, which gives the
 * message's source, tag and whole length.
 *
 * @param to The buffer. Its region must allow local writes, and remote writes too if the provider's attribute
 *     rdma_write_for_rdma_read_req is set.
 * @retval DAT_INSUFFICIENT_RESOURCES The queue has its most receives outstanding.
 * @retval DAT_INVALID_HANDLE The source is not an endpoint of this queue.
 * @see datx_tag_cancel(), datx_tag_probe()
 */
static inline DAT_RETURN datx_tag_recv(DATX_TAGQ_HANDLE tagq, const DATX_BUFFER *to, const DATX_MATCH *match,
				       DAT_DTO_COOKIE cookie)
{
	return dat_extension_op(tagq, DATX_TAG_RECV_OP, to, match, cookie);
}

/**
 * Describes the message that a receive would take now.
 *
 * The call polls once for new messages, and does not wait. The message stays in the queue, so a program can learn its
 * length before it chooses a buffer.
 *
 * @param claim DAT_TRUE to hide the message from all but datx_tag_recv_claimed(), so that no other thread takes it.
 * @param info Receives the description, with the claim if one is made.
 * @retval DAT_QUEUE_EMPTY The queue holds no such message.
 * @see datx_tag_recv()
 */
static inline DAT_RETURN datx_tag_probe(DATX_TAGQ_HANDLE tagq, const DATX_MATCH *match, DAT_BOOLEAN claim,
					DATX_TAG_INFO *info)
{
	return dat_extension_op(tagq, DATX_TAG_PROBE_OP, match, claim, info);
}

/**
 * Receives a message that datx_tag_probe() has claimed.
 *
 * In all else it is like datx_tag_recv().
 *
 * @param to The buffer.
 * @param claim The claim from the probe.
 * @retval DAT_INVALID_PARAMETER The claim has been used, or its message has gone with its connection.
 */
static inline DAT_RETURN datx_tag_recv_claimed(DATX_TAGQ_HANDLE tagq, const DATX_BUFFER *to, DAT_UINT64 claim,
					       DAT_DTO_COOKIE cookie)
{
	return dat_extension_op(tagq, DATX_TAG_RECV_CLAIMED_OP, to, claim, cookie);
}

/**
 * Cancels a tagged receive.
 *
 * Of the receives that no message has matched, the oldest with that cookie ends with DAT_DTO_ERR_FLUSHED. A receive
 * that a message has matched cannot be cancelled, and ends as usual.
 *
 * @param cookie The receive's cookie. All 64 bits are compared.
 * @retval DAT_QUEUE_EMPTY There is no such receive.
 * @see datx_tag_recv()
 */
static inline DAT_RETURN datx_tag_cancel(DATX_TAGQ_HANDLE tagq, DAT_DTO_COOKIE cookie)
{
	return dat_extension_op(tagq, DATX_TAG_CANCEL_OP, cookie);
}

#ifdef __cplusplus
}
#endif

#endif
