/**
 * @file
 * InfiniBand's additions to DAT: atomics, immediate data, datagrams and the query-only open.
 *
 * An adapter has these extensions if its attribute extension_supported is DAT_EXTENSION_IB. An operation gives
 * DAT_MODEL_NOT_SUPPORTED where the adapter lacks it, and DAT_NOT_IMPLEMENTED where the provider has no extensions or
 * does not know the operation's number.
 *
 * The requests among them follow the rules of dat_ep_post_send(), and can fail as it does, but they complete with a
 * DAT_IB_DTO_EVENT.
 *
 * @param ep_handle The endpoint.
 * @param num_segments The number of segments in @p local_iov, which may be 0.
 * @param local_iov The segments of this process's registered memory.
 * @param cookie A value that comes back in the completion. It must be a DAT_DTO_COOKIE, since the macro does not
 *     convert it.
 * @param flags The options of the operation, or DAT_COMPLETION_DEFAULT_FLAG for none.
 * @param message Receives the name, which is a static string.
 */
#ifndef _DAT_IB_EXTENSIONS_H_
#define _DAT_IB_EXTENSIONS_H_

#include <dat2/dat_ib_collectives.h>
#include <dat2/dat_ib_counters.h>
#include <dat2/dat_ib_types.h>

/* The provider has a feature if it has a named attribute of this name, with the value "TRUE". */
#define DAT_IB_ATTR_FETCH_AND_ADD "DAT_IB_FETCH_AND_ADD"
#define DAT_IB_ATTR_CMP_AND_SWAP "DAT_IB_CMP_AND_SWAP"
#define DAT_IB_ATTR_IMMED_DATA "DAT_IB_IMMED_DATA"
#define DAT_IB_ATTR_UD "DAT_IB_UD"

/* For an endpoint's ep_transport_specific. Each value is a number, and counts from the next connection on. */
#define DAT_IB_ATTR_TRAFFIC_CLASS "DAT_IB_TRAFFIC_CLASS" /* 0 to 255: the DSCP times 4. */
#define DAT_IB_ATTR_FLOW_LABEL "DAT_IB_FLOW_LABEL"	 /* 20 bits, which choose RoCE's UDP source port. Not on cma. */

/* Named attributes by which to choose among adapters. DAPL 2.1.10's providers have none of them. */
#define DAT_ATTR_LINK_LAYER "DAT_LINK_LAYER"		       /* InfiniBand, RoCE, iWARP or TCP */
#define DAT_ATTR_LINK_SPEED "DAT_LINK_SPEED"		       /* In Mb/s; 0 if it is not known. */
#define DAT_ATTR_REACHES_OTHER_HOSTS "DAT_REACHES_OTHER_HOSTS" /* TRUE or FALSE */

/**
 * Adds to a 64-bit word of the peer's, atomically.
 *
 * The word's old value is stored in local memory. The word must be aligned, and registered with
 * DAT_IB_MEM_PRIV_REMOTE_ATOMIC.
 *
 * @param addend The number to add.
 * @param local_iov One local segment of 8 bytes, which receives the old value.
 * @param remote_iov The peer's word.
 * @retval DAT_INVALID_PARAMETER The local segment is not of 8 bytes, or the word's address is not a multiple of 8.
 * @retval DAT_MODEL_NOT_SUPPORTED The device has no atomics.
 * @see dat_ib_post_cmp_and_swap()
 */
#define dat_ib_post_fetch_and_add(ep_handle, addend, local_iov, cookie, remote_iov, flags)                             \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_FETCH_AND_ADD_OP, (DAT_UINT64)(addend),                    \
			 (DAT_LMR_TRIPLET *)(local_iov), cookie, (const DAT_RMR_TRIPLET *)(remote_iov),                \
			 (DAT_COMPLETION_FLAGS)(flags))

/**
 * Compares a 64-bit word of the peer's and replaces it, atomically.
 *
 * The word becomes @p swap if it equals @p compare. Either way, its old value is stored in local memory. The word must
 * be aligned, and registered with DAT_IB_MEM_PRIV_REMOTE_ATOMIC.
 *
 * @param compare The value that the word must have.
 * @param swap The value that it then gets.
 * @param local_iov One local segment of 8 bytes, which receives the old value.
 * @param remote_iov The peer's word.
 * @retval DAT_INVALID_PARAMETER The local segment is not of 8 bytes, or the word's address is not a multiple of 8.
 * @retval DAT_MODEL_NOT_SUPPORTED The device has no atomics.
 * @see dat_ib_post_fetch_and_add()
 */
#define dat_ib_post_cmp_and_swap(ep_handle, compare, swap, local_iov, cookie, remote_iov, flags)                       \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_CMP_AND_SWAP_OP, (DAT_UINT64)(compare),                    \
			 (DAT_UINT64)(swap), (DAT_LMR_TRIPLET *)(local_iov), cookie,                                   \
			 (const DAT_RMR_TRIPLET *)(remote_iov), (DAT_COMPLETION_FLAGS)(flags))

/**
 * Copies local memory into the peer's, and tells the peer.
 *
 * The call is like dat_ep_post_rdma_write(), but it uses up one of the peer's receives, whose completion carries a
 * 32-bit value.
 *
 * @param remote_iov The segment of the peer's memory, with the key that the peer has given for it.
 * @param immediate The value for the peer's completion.
 * @retval DAT_MODEL_NOT_SUPPORTED The device has no immediate data, as is so on iWARP.
 */
#define dat_ib_post_rdma_write_immed(ep_handle, num_segments, local_iov, cookie, remote_iov, immediate, flags)         \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_RDMA_WRITE_IMMED_OP, (DAT_COUNT)(num_segments),            \
			 (DAT_LMR_TRIPLET *)(local_iov), cookie, (const DAT_RMR_TRIPLET *)(remote_iov),                \
			 (DAT_UINT32)(immediate), (DAT_COMPLETION_FLAGS)(flags))

/**
 * Sends a datagram.
 *
 * A datagram holds one MTU at most, and it may be lost without notice. The endpoint's service type must be
 * DAT_IB_SERVICE_TYPE_UD. On such an endpoint, dat_ep_connect() and dat_cr_accept() only trade address handles.
 *
 * @param address The peer's address handle, from a DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED.
 * @retval DAT_LENGTH_ERROR The datagram is longer than the MTU.
 * @retval DAT_MODEL_NOT_SUPPORTED The endpoint is not for datagrams.
 * @see dat_ib_post_recv_ud(), dat_ib_ud_ah_free()
 */
#define dat_ib_post_send_ud(ep_handle, num_segments, local_iov, address, cookie, flags)                                \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_UD_SEND_OP, (DAT_COUNT)(num_segments),                     \
			 (DAT_LMR_TRIPLET *)(local_iov), (DAT_IB_ADDR_HANDLE *)(address), cookie,                      \
			 (DAT_COMPLETION_FLAGS)(flags))

/**
 * Offers a buffer for a datagram.
 *
 * This is another name for dat_ep_post_recv(). The first 40 bytes of the buffer are kept for the routing header, and
 * the length in the completion counts them.
 *
 * @see dat_ib_post_send_ud()
 */
#define dat_ib_post_recv_ud dat_ep_post_recv

/**
 * Frees the record of the exchange that brought an address handle.
 *
 * The private data of the exchange's event goes with the record. The address handle stays good until
 * dat_ib_ud_ah_free(). An exchange that was rejected, or that failed, has a record to free too.
 *
 * @param context The context in the exchange's event.
 * @retval DAT_INVALID_PARAMETER The endpoint has no finished exchange with that context.
 */
#define dat_ib_ud_cm_free(ep_handle, context)                                                                          \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_UD_CM_FREE_OP, DAT_IB_AS_CONTEXT(context))

/**
 * Frees an address handle.
 *
 * The call first lets the datagrams that are posted in the endpoint's zone leave. Free each handle only once, since a
 * later one may have the same value.
 *
 * @param address The address handle.
 * @see dat_ib_post_send_ud(), dat_ib_ud_cm_free()
 */
#define dat_ib_ud_ah_free(ep_handle, address)                                                                          \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_UD_AH_FREE_OP, (DAT_IB_ADDR_HANDLE *)(address))

/**
 * Gives an adapter's attributes without the cost of opening it.
 *
 * The attributes are those that dat_ia_query() would give. The pointers in them stay good until dat_ib_close_query().
 *
 * @param name The name of the adapter, as for dat_ia_open().
 * @param query_handle Receives a handle for dat_ib_close_query(). It is not an adapter.
 * @param ia_mask The fields wanted in @p ia_attr.
 * @param ia_attr Receives the adapter's attributes.
 * @param provider_mask The fields wanted in @p provider_attr.
 * @param provider_attr Receives the provider's attributes.
 * @retval DAT_PROVIDER_NOT_FOUND There is no such name or device.
 * @retval DAT_INVALID_ADDRESS The device's port is down.
 * @retval DAT_INVALID_PARAMETER Both structures are null, or one is null although its mask is not 0.
 * @see dat_registry_list_providers()
 */
#define dat_ib_open_query(name, query_handle, ia_mask, ia_attr, provider_mask, provider_attr)                          \
	dat_extension_op(DAT_HANDLE_NULL, DAT_IB_OPEN_QUERY_OP, (const char *)(name), (DAT_HANDLE *)(query_handle),    \
			 (DAT_IA_ATTR_MASK)(ia_mask), (DAT_IA_ATTR *)(ia_attr),                                        \
			 (DAT_PROVIDER_ATTR_MASK)(provider_mask), (DAT_PROVIDER_ATTR *)(provider_attr))

/**
 * Ends a query-only open.
 *
 * The pointers in the attributes from dat_ib_open_query() are no longer good afterwards.
 *
 * @param query_handle The handle from that call.
 */
#define dat_ib_close_query(query_handle) dat_extension_op((DAT_HANDLE)(query_handle), DAT_IB_CLOSE_QUERY_OP)

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Gives the name of a return code's type, which may be an extension's.
 *
 * The call is like dat_strerror(), but it knows DAT_IB_ERR too.
 *
 * @param value The return code.
 * @retval DAT_INVALID_PARAMETER The code is unknown.
 * @see dat_strerror_ext_status()
 */
static __inline__ DAT_RETURN dat_strerror_extension(DAT_IB_RETURN value, const char **message)
{
	if (DAT_GET_TYPE(value) != (DAT_UINT32)DAT_IB_ERR)
		return dat_strerror((DAT_RETURN)value, message, NULL);
	*message = "DAT_IB_ERR";
	return DAT_SUCCESS;
}

/**
 * Gives the name of an extension event's status.
 *
 * The name of success is a single space.
 *
 * @param status The status in the event.
 * @retval DAT_INVALID_PARAMETER The status is unknown.
 * @see dat_strerror_extension()
 */
static __inline__ DAT_RETURN dat_strerror_ext_status(DAT_IB_STATUS status, const char **message)
{
	if (status == DAT_OP_SUCCESS) {
		*message = " ";
	} else if (status == DAT_IB_OP_ERR) {
		*message = "DAT_IB_OP_ERR";
	} else if (status == DAT_IB_COLL_COMP_ERR) {
		*message = "DAT_IB_COLL_COMP_ERR";
	} else {
		*message = "unknown extension status";
		return DAT_INVALID_PARAMETER;
	}
	return DAT_SUCCESS;
}

#ifdef __cplusplus
}
#endif

#endif
