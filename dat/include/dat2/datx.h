/**
 * @file
 * Dapple's additions to DAT.
 *
 * Each call is an inline function over dat_extension_op(), so a program that uses one needs no new symbol, and still
 * starts on any other uDAPL. There the call gives DAT_NOT_IMPLEMENTED. An adapter has an addition if dat_ia_query()
 * lists the addition's named attribute with the value "TRUE". The attributes are DATX_MEMORY for the calls on memory,
 * DATX_TAGS for tagged messages, DATX_NAMES for names, DATX_LAYOUTS for layouts, DATX_FOLDED_KEYS for folded keys,
 * DATX_SCALABLE for scalable endpoints, and DATX_STX for shared transmit contexts.
 *
 * @param ia The adapter.
 * @param tagq The tag queue.
 * @param cookie A value that comes back in the event.
 * @param match The messages that fit.
 * @param sep The scalable endpoint.
 * @param stx The shared transmit context.
 * @param data_size The number of bytes of private data. It may be 16 less than an ordinary endpoint's most.
 * @param data The private data.
 */
#ifndef _DATX_H_
#define _DATX_H_

#include <dat2/udat.h>
#include <netinet/in.h>

#include <dat2/dat_extension.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The named attributes. */
#define DATX_ATTR_MEMORY "DATX_MEMORY"
#define DATX_ATTR_TAGS "DATX_TAGS"
#define DATX_ATTR_NAMES "DATX_NAMES"
#define DATX_ATTR_LAYOUTS "DATX_LAYOUTS"
#define DATX_ATTR_FOLDED_KEYS "DATX_FOLDED_KEYS"
#define DATX_ATTR_SCALABLE "DATX_SCALABLE"
#define DATX_ATTR_STX "DATX_STX"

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
	DATX_TAG_CANCEL_OP,
	DATX_NAME_PUBLISH_OP = 0x120,
	DATX_NAME_WITHDRAW_OP,
	DATX_NAME_RESOLVE_OP,
	DATX_POST_WRITE_LAYOUT_OP = 0x130,
	DATX_POST_READ_LAYOUT_OP,
	DATX_KEY_FOLD_OP,
	DATX_KEY_FREE_OP,
	DATX_SEP_CREATE_OP = 0x140,
	DATX_SEP_LISTEN_OP,
	DATX_SEP_CONNECT_OP,
	DATX_SEP_ACCEPT_OP,
	DATX_SEP_DISCONNECT_OP,
	DATX_SEP_FREE_OP,
	DATX_STX_CREATE_OP = 0x150,
	DATX_STX_EP_CREATE_OP,
	DATX_STX_QUERY_OP,
	DATX_STX_FREE_OP
} DATX_OP;

/* Both events have dto_completion_event_data, and a DATX_TAG_INFO at the start of event_extension_data. */
#define DATX_TAG_SEND_EVENT ((DAT_EVENT_NUMBER)(DAT_EXTENSION_EVENT + 0x100))
#define DATX_TAG_RECV_EVENT ((DAT_EVENT_NUMBER)(DAT_EXTENSION_EVENT + 0x101))

/* What dat_get_handle_type() gives for the objects of this header. */
#define DATX_HANDLE_TYPE_TAGQ ((DAT_HANDLE_TYPE)(DAT_HANDLE_TYPE_EXTENSION_BASE + 16))
#define DATX_HANDLE_TYPE_KEY ((DAT_HANDLE_TYPE)(DAT_HANDLE_TYPE_EXTENSION_BASE + 17))
#define DATX_HANDLE_TYPE_SEP ((DAT_HANDLE_TYPE)(DAT_HANDLE_TYPE_EXTENSION_BASE + 18))
#define DATX_HANDLE_TYPE_STX ((DAT_HANDLE_TYPE)(DAT_HANDLE_TYPE_EXTENSION_BASE + 19))

#define DATX_MAX_NAME_LENGTH 48
#define DATX_MAX_RUNS 4096
#define DATX_MAX_LANES 64

typedef DAT_HANDLE DATX_TAGQ_HANDLE;
typedef DAT_HANDLE DATX_KEY_HANDLE;
typedef DAT_HANDLE DATX_SEP_HANDLE;
typedef DAT_HANDLE DATX_STX_HANDLE;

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

/* In repeat r of its layout, a run is `length` bytes at `address + r * stride`. */
typedef struct datx_run {
	DAT_VADDR address;
	DAT_UINT64 stride;
	DAT_SEG_LENGTH length;
	DAT_UINT32 key; /* An lmr_context in a local layout, and otherwise an rmr_context. */
} DATX_RUN;

/* A layout's bytes are those of each run in turn, for each repeat in turn, less the first `skip`. */
typedef struct datx_layout {
	const DATX_RUN *runs;
	DAT_UINT32 run_count, repeat;
	DAT_VLEN skip;
} DATX_LAYOUT;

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

/**
 * Publishes a service point under a name, so that other hosts can find its address and qualifier.
 *
 * The adapter's progress thread answers on a UDP port that follows from the name. Anyone who can reach that port can
 * ask. The name goes when it is withdrawn, when the service point is freed, or when the process ends. A forked child
 * does not keep it.
 *
 * @param service_point A public, reserved or common service point.
 * @param name From 1 to 48 bytes, of which the first is not a number sign.
 * @param at The IP address to answer on. Null means the adapter's own, or else that of DAPL_NAME_NETDEV.
 * @retval DAT_INVALID_PARAMETER The name is not allowed.
 * @retval DAT_INVALID_STATE The service point has a name already.
 * @retval DAT_INVALID_ADDRESS There is no address to answer on, or it is not one of this host's.
 * @retval DAT_CONN_QUAL_IN_USE Another service point has this name at this address.
 * @retval DAT_CONN_QUAL_UNAVAILABLE All eight ports of the name are taken.
 * @see datx_name_resolve(), datx_name_withdraw()
 */
static inline DAT_RETURN datx_name_publish(DAT_HANDLE service_point, const char *name, const DAT_SOCK_ADDR *at)
{
	return dat_extension_op(service_point, DATX_NAME_PUBLISH_OP, name, at);
}

/**
 * Withdraws a service point's name.
 *
 * The service point goes on listening, and may be published again.
 *
 * @param service_point A service point that datx_name_publish() has named.
 * @retval DAT_INVALID_STATE The service point has no name.
 */
static inline DAT_RETURN datx_name_withdraw(DAT_HANDLE service_point)
{
	return dat_extension_op(service_point, DATX_NAME_WITHDRAW_OP);
}

/**
 * Finds the address and the qualifier that a host has published under a name.
 *
 * The call asks again and again until it has an answer, so it may start before the server does. It holds no lock while
 * it waits, and nothing is cached. Pass its results to dat_ep_connect().
 *
 * @param host The IPv4 or IPv6 address at which the name is published. Its port is ignored.
 * @param name The name.
 * @param timeout How long to ask, in microseconds, or DAT_TIMEOUT_INFINITE.
 * @param address Receives the service point's address.
 * @param qualifier Receives its qualifier.
 * @retval DAT_INVALID_PARAMETER The name is not allowed, or a pointer is null.
 * @retval DAT_INVALID_ADDRESS The host is no IP address, or the name belongs to another kind of provider.
 * @retval DAT_TIMEOUT_EXPIRED No answer came in time.
 * @retval DAT_ABORT The adapter was closed meanwhile. The call notices that within a second.
 * @see datx_name_publish()
 */
static inline DAT_RETURN datx_name_resolve(DAT_IA_HANDLE ia, const DAT_SOCK_ADDR *host, const char *name,
					   DAT_TIMEOUT timeout, DAT_SOCK_ADDR6 *address, DAT_CONN_QUAL *qualifier)
{
	return dat_extension_op(ia, DATX_NAME_RESOLVE_OP, host, name, timeout, address, qualifier);
}

/**
 * Writes strided or listed memory to a peer's strided or listed memory.
 *
 * The two shapes need not agree. The call cuts the bytes into pieces. Each piece is an ordinary RDMA write to one
 * contiguous range, and takes one place in the request queue, so the peer may run any uDAPL. The call posts as many
 * pieces as fit. If it has taken fewer bytes than were asked for, add their number to both layouts' `skip`, and call
 * again when there is room. Nothing that is passed is used after the call.
 *
 * A call gives one ordinary completion, for the bytes that it took. A short call gives it even under
 * DAT_COMPLETION_SUPPRESS_FLAG. If a piece fails, the connection breaks and that event has the first real error. Any of
 * the bytes may have landed by then. Target bytes that overlap are undefined.
 *
 * @param ep A connected endpoint. On one whose connection has ended, the whole length is taken and flushed.
 * @param local The bytes here.
 * @param remote The bytes at the peer.
 * @param length Gives the number of bytes to move, and receives the number taken.
 * @param flags As for dat_ep_post_rdma_write(). A fence holds back every piece.
 * @retval DAT_INSUFFICIENT_RESOURCES The request queue is full.
 * @retval DAT_INVALID_PARAMETER A layout has no runs or more than 4,096, or one of its sums overflows. Or a repeat, a
 *     run's length or @p length is 0. Or the endpoint is for datagrams.
 * @retval DAT_LENGTH_ERROR The length is more than a layout holds, or more than 2^31.
 * @see datx_post_read_layout(), datx_key_fold()
 */
static inline DAT_RETURN datx_post_write_layout(DAT_EP_HANDLE ep, const DATX_LAYOUT *local, const DATX_LAYOUT *remote,
						DAT_SEG_LENGTH *length, DAT_DTO_COOKIE cookie,
						DAT_COMPLETION_FLAGS flags)
{
	return dat_extension_op(ep, DATX_POST_WRITE_LAYOUT_OP, local, remote, length, cookie, flags);
}

/**
 * Reads a peer's strided or listed memory into strided or listed memory.
 *
 * Each piece is an ordinary RDMA read. In all else the call is like datx_post_write_layout(), with the same codes.
 *
 * @param ep A connected endpoint.
 * @param local The bytes here.
 * @param remote The bytes at the peer.
 * @param length Gives the number of bytes to move, and receives the number taken.
 * @param flags As for dat_ep_post_rdma_read(). A fence applies to the first piece.
 * @see datx_post_write_layout()
 */
static inline DAT_RETURN datx_post_read_layout(DAT_EP_HANDLE ep, const DATX_LAYOUT *local, const DATX_LAYOUT *remote,
					       DAT_SEG_LENGTH *length, DAT_DTO_COOKIE cookie,
					       DAT_COMPLETION_FLAGS flags)
{
	return dat_extension_op(ep, DATX_POST_READ_LAYOUT_OP, local, remote, length, cookie, flags);
}

/**
 * Folds a layout into one key, through which a peer sees its bytes as one contiguous range.
 *
 * The range starts at address 0. Peers use it in ordinary RDMA writes and reads, and as a run of a remote layout, but
 * not in atomics. Its rights are those that all the layout's regions share. While the key exists, dat_lmr_free() of
 * those regions gives DAT_INVALID_STATE. Only the soft provider folds keys.
 *
 * @param pz The protection zone of the regions.
 * @param exposed The layout, whose keys are rmr_contexts of regions. It is copied.
 * @param key Receives the handle.
 * @param triplet Receives the key and the range, for the peer.
 * @retval DAT_MODEL_NOT_SUPPORTED The adapter cannot fold keys.
 * @retval DAT_INVALID_PARAMETER The layout is malformed, as in datx_post_write_layout().
 * @retval DAT_LENGTH_ERROR The layout holds no bytes, or more than 2^31.
 * @retval DAT_PROTECTION_VIOLATION A run does not lie in a region of that zone, or has the key of a window.
 * @see datx_key_free()
 */
static inline DAT_RETURN datx_key_fold(DAT_PZ_HANDLE pz, const DATX_LAYOUT *exposed, DATX_KEY_HANDLE *key,
				       DAT_RMR_TRIPLET *triplet)
{
	return dat_extension_op(pz, DATX_KEY_FOLD_OP, exposed, key, triplet);
}

/**
 * Frees a folded key.
 *
 * Once the call returns, no peer reads or changes memory through the key. A peer that still uses it gets
 * DAT_DTO_ERR_REMOTE_ACCESS, and its connection breaks.
 *
 * @param key The handle from datx_key_fold().
 */
static inline DAT_RETURN datx_key_free(DATX_KEY_HANDLE key)
{
	return dat_extension_op(key, DATX_KEY_FREE_OP);
}

/**
 * Creates a scalable endpoint, which connects several endpoints to a peer with one connect and one accept.
 *
 * The endpoints are its lanes. Lane i talks to the peer's lane i alone. Order holds within a lane, and not between
 * lanes. Programs post on the lanes as ever, so threads that have their own lanes and EVDs share no lock.
 *
 * Lanes give no connection events. The whole gives the usual ones, with its own handle as their ep_handle. In
 * DAT_CONNECTION_EVENT_ESTABLISHED, event_extension_data[0] has the number of lanes that are connected, which is the
 * smaller of the two ends' counts. No lane takes requests before that event. A lane that breaks ends the others, and
 * one event follows all their flushes.
 *
 * A scalable endpoint connects once. While it exists, connecting, accepting on, reserving, disconnecting, resetting,
 * modifying or freeing a lane gives DAT_INVALID_STATE.
 *
 * @param connect_evd The EVD for its connection events. The lanes need none.
 * @param count The number of lanes, from 1 to 64.
 * @param lanes Distinct, unconnected endpoints of the EVD's adapter. They may be of any kind but for datagrams.
 * @param sep Receives the handle.
 * @retval DAT_INVALID_PARAMETER The count is out of its range, or the lanes are not such endpoints.
 * @see datx_sep_connect(), datx_sep_accept(), datx_sep_free()
 */
static inline DAT_RETURN datx_sep_create(DAT_EVD_HANDLE connect_evd, DAT_COUNT count, const DAT_EP_HANDLE *lanes,
					 DATX_SEP_HANDLE *sep)
{
	return dat_extension_op(connect_evd, DATX_SEP_CREATE_OP, count, lanes, sep);
}

/**
 * Creates a public service point for scalable endpoints.
 *
 * Each scalable endpoint that connects gives one DAT_CONNECTION_REQUEST_EVENT, whose event_extension_data[0] has its
 * number of lanes. Answer it with datx_sep_accept() or dat_cr_reject(). Its other lanes take no place in the backlog.
 * An ordinary endpoint's request comes with 0 there, and is answered with dat_cr_accept().
 *
 * @param qualifier The qualifier to listen on.
 * @param cr_evd The EVD for the requests.
 * @param psp Receives the handle. Free it with dat_psp_free().
 * @retval DAT_CONN_QUAL_IN_USE The qualifier is taken.
 * @see datx_sep_accept(), dat_psp_create()
 */
static inline DAT_RETURN datx_sep_listen(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE cr_evd,
					 DAT_PSP_HANDLE *psp)
{
	return dat_extension_op(ia, DATX_SEP_LISTEN_OP, qualifier, cr_evd, psp);
}

/**
 * Connects a scalable endpoint to a service point that datx_sep_listen() has made.
 *
 * The outcome is one connection event, as for dat_ep_connect(). A lane that fails ends the attempt. If an ordinary
 * service point accepts the request, the event is DAT_CONNECTION_EVENT_NON_PEER_REJECTED.
 *
 * @param address The peer's address.
 * @param qualifier The service point's qualifier.
 * @param timeout For all the lanes together, in microseconds, or DAT_TIMEOUT_INFINITE.
 * @retval DAT_INVALID_STATE The scalable endpoint has connected or accepted before.
 * @see datx_sep_create(), datx_sep_disconnect()
 */
static inline DAT_RETURN datx_sep_connect(DATX_SEP_HANDLE sep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
					  DAT_TIMEOUT timeout, DAT_COUNT data_size, const void *data)
{
	return dat_extension_op(sep, DATX_SEP_CONNECT_OP, address, qualifier, timeout, data_size, data);
}

/**
 * Accepts a scalable endpoint's request.
 *
 * DAT_CONNECTION_EVENT_ESTABLISHED follows once all lanes are connected. If the requester gives up first, or a lane
 * fails, the event is DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR. Keep the service point until the event, since the
 * other lanes arrive there.
 *
 * @param cr The request, which is freed on success.
 * @retval DAT_INVALID_PARAMETER The request is an ordinary endpoint's.
 * @retval DAT_INVALID_STATE The scalable endpoint has connected or accepted before.
 * @see datx_sep_listen()
 */
static inline DAT_RETURN datx_sep_accept(DATX_SEP_HANDLE sep, DAT_CR_HANDLE cr, DAT_COUNT data_size, const void *data)
{
	return dat_extension_op(sep, DATX_SEP_ACCEPT_OP, cr, data_size, data);
}

/**
 * Disconnects all lanes of a scalable endpoint, or gives up its attempt to connect.
 *
 * A graceful disconnect lets every lane finish its requests before it closes any. When the peer closes one lane, the
 * others are disconnected gracefully, so their last messages land. One event follows the flushes of all lanes.
 *
 * @param flags DAT_CLOSE_GRACEFUL_FLAG or DAT_CLOSE_ABRUPT_FLAG.
 * @retval DAT_INVALID_STATE The scalable endpoint has neither connected nor accepted.
 * @see dat_ep_disconnect()
 */
static inline DAT_RETURN datx_sep_disconnect(DATX_SEP_HANDLE sep, DAT_CLOSE_FLAGS flags)
{
	return dat_extension_op(sep, DATX_SEP_DISCONNECT_OP, flags);
}

/**
 * Frees a scalable endpoint, and gives its lanes back.
 *
 * It is disconnected abruptly first. The lanes are ordinary endpoints again, which the program may reset or free.
 *
 * @see datx_sep_create()
 */
static inline DAT_RETURN datx_sep_free(DATX_SEP_HANDLE sep)
{
	return dat_extension_op(sep, DATX_SEP_FREE_OP);
}

/**
 * Creates a shared transmit context, which is one budget of requests for many endpoints.
 *
 * The EVD's completion queue is sized for the budget, and not for the sum of the endpoints' queues, so one short queue
 * serves them all and cannot overrun. Each endpoint still has its own send queue in the device, since connected queue
 * pairs cannot share one.
 *
 * @param request_evd The request EVD of all its endpoints.
 * @param depth How many requests may be outstanding on all of them together.
 * @param stx Receives the handle.
 * @retval DAT_INVALID_PARAMETER The depth is less than 1.
 * @retval DAT_INSUFFICIENT_RESOURCES The completion queue cannot be that long.
 * @see datx_stx_ep_create(), datx_stx_query(), datx_stx_free()
 */
static inline DAT_RETURN datx_stx_create(DAT_EVD_HANDLE request_evd, DAT_COUNT depth, DATX_STX_HANDLE *stx)
{
	return dat_extension_op(request_evd, DATX_STX_CREATE_OP, depth, stx);
}

/**
 * Creates an endpoint whose requests draw on a shared transmit context.
 *
 * Programs use the endpoint like any other, and completions name it. A request needs a place in the endpoint and one in
 * the context, or its post gives DAT_INSUFFICIENT_RESOURCES. So a stalled peer holds at most max_request_dtos places.
 * A place is free once the request's event has been dequeued, once a suppressed request has completed, or once the
 * connection has ended. dat_ep_modify() cannot change the request EVD.
 *
 * @param pz The protection zone.
 * @param recv_evd The EVD for its receives, or null.
 * @param connect_evd The EVD for its connection events, or null.
 * @param srq A shared receive queue, or null.
 * @param attr The attributes, as for dat_ep_create(). With null, max_request_dtos is no more than the context's depth.
 * @param ep Receives the handle.
 * @retval DAT_INVALID_PARAMETER max_request_dtos is more than the context's depth.
 * @retval DAT_INSUFFICIENT_RESOURCES The completion queue has no room for another endpoint.
 * @see dat_ep_create()
 */
static inline DAT_RETURN datx_stx_ep_create(DATX_STX_HANDLE stx, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
					    DAT_EVD_HANDLE connect_evd, DAT_SRQ_HANDLE srq, const DAT_EP_ATTR *attr,
					    DAT_EP_HANDLE *ep)
{
	return dat_extension_op(stx, DATX_STX_EP_CREATE_OP, pz, recv_evd, connect_evd, srq, attr, ep);
}

/**
 * Tells how much of a shared transmit context is in use.
 *
 * The call first takes in the completions of suppressed requests, so their places count as free.
 *
 * @param depth Receives the context's depth. It may be null.
 * @param outstanding Receives the number of places that are taken. It may be null.
 */
static inline DAT_RETURN datx_stx_query(DATX_STX_HANDLE stx, DAT_COUNT *depth, DAT_COUNT *outstanding)
{
	return dat_extension_op(stx, DATX_STX_QUERY_OP, depth, outstanding);
}

/**
 * Frees a shared transmit context.
 *
 * Free its endpoints first, with dat_ep_free().
 *
 * @retval DAT_INVALID_STATE The context still has an endpoint.
 */
static inline DAT_RETURN datx_stx_free(DATX_STX_HANDLE stx)
{
	return dat_extension_op(stx, DATX_STX_FREE_OP);
}

#ifdef __cplusplus
}
#endif

#endif
