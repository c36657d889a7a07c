/*
 * InfiniBand's additions to DAT: atomics, immediate data, datagrams and the query-only open.
 *
 * An adapter has them if its extension_supported is DAT_EXTENSION_IB. Each macro returns a DAT_RETURN, which is
 * DAT_MODEL_NOT_SUPPORTED where the adapter lacks the operation, and DAT_NOT_IMPLEMENTED where the provider has no
 * extensions or does not know the operation's number. The posts follow the rules in <dat2/dat_transfer.h>,
 * but complete with a DAT_IB_DTO_EVENT. A cookie must be a DAT_DTO_COOKIE.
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

/*
 * Adds to a 64-bit word of the peer's, atomically, and stores its old value in one local segment of 8 bytes. The
 * word must be aligned, and registered with DAT_IB_MEM_PRIV_REMOTE_ATOMIC.
 */
#define dat_ib_post_fetch_and_add(ep_handle, addend, local_iov, cookie, remote_iov, flags)                             \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_FETCH_AND_ADD_OP, (DAT_UINT64)(addend),                    \
			 (DAT_LMR_TRIPLET *)(local_iov), cookie, (const DAT_RMR_TRIPLET *)(remote_iov),                \
			 (DAT_COMPLETION_FLAGS)(flags))

/* The same, but replaces the word with swap if it equals compare. */
#define dat_ib_post_cmp_and_swap(ep_handle, compare, swap, local_iov, cookie, remote_iov, flags)                       \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_CMP_AND_SWAP_OP, (DAT_UINT64)(compare),                    \
			 (DAT_UINT64)(swap), (DAT_LMR_TRIPLET *)(local_iov), cookie,                                   \
			 (const DAT_RMR_TRIPLET *)(remote_iov), (DAT_COMPLETION_FLAGS)(flags))

/* An RDMA write that tells the peer: it uses up a receive there, whose completion carries the 32-bit value. */
#define dat_ib_post_rdma_write_immed(ep_handle, num_segments, local_iov, cookie, remote_iov, immediate, flags)         \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_RDMA_WRITE_IMMED_OP, (DAT_COUNT)(num_segments),            \
			 (DAT_LMR_TRIPLET *)(local_iov), cookie, (const DAT_RMR_TRIPLET *)(remote_iov),                \
			 (DAT_UINT32)(immediate), (DAT_COMPLETION_FLAGS)(flags))

/* Sends a datagram, of one MTU at most, from a DAT_IB_SERVICE_TYPE_UD endpoint. It may be lost without notice. */
#define dat_ib_post_send_ud(ep_handle, num_segments, local_iov, address, cookie, flags)                                \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_UD_SEND_OP, (DAT_COUNT)(num_segments),                     \
			 (DAT_LMR_TRIPLET *)(local_iov), (DAT_IB_ADDR_HANDLE *)(address), cookie,                      \
			 (DAT_COMPLETION_FLAGS)(flags))

/* Offers a buffer for a datagram. Its first 40 bytes are kept for the routing header. */
#define dat_ib_post_recv_ud dat_ep_post_recv

/* Frees the record of the exchange that brought an address handle, given its event's context. The handle stays good. */
#define dat_ib_ud_cm_free(ep_handle, context)                                                                          \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_UD_CM_FREE_OP, DAT_IB_AS_CONTEXT(context))

/* Frees an address handle. */
#define dat_ib_ud_ah_free(ep_handle, address)                                                                          \
	dat_extension_op((DAT_EP_HANDLE)(ep_handle), DAT_IB_UD_AH_FREE_OP, (DAT_IB_ADDR_HANDLE *)(address))

/*
 * Gives the attributes of the adapter called name, as dat_ia_query() would, without the cost of opening it. The
 * handle is no adapter: it keeps the pointers in the attributes good until dat_ib_close_query().
 * DAT_PROVIDER_NOT_FOUND: there is no such name or device. DAT_INVALID_ADDRESS: its port is down.
 * DAT_INVALID_PARAMETER: both structures are null, or one whose mask is not 0.
 */
#define dat_ib_open_query(name, query_handle, ia_mask, ia_attr, provider_mask, provider_attr)                          \
	dat_extension_op(DAT_HANDLE_NULL, DAT_IB_OPEN_QUERY_OP, (const char *)(name), (DAT_HANDLE *)(query_handle),    \
			 (DAT_IA_ATTR_MASK)(ia_mask), (DAT_IA_ATTR *)(ia_attr),                                        \
			 (DAT_PROVIDER_ATTR_MASK)(provider_mask), (DAT_PROVIDER_ATTR *)(provider_attr))

#define dat_ib_close_query(query_handle) dat_extension_op((DAT_HANDLE)(query_handle), DAT_IB_CLOSE_QUERY_OP)

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the name of a return code's type, like dat_strerror(), but knows DAT_IB_ERR too. */
static __inline__ DAT_RETURN dat_strerror_extension(DAT_IB_RETURN value, const char **message)
{
	if (DAT_GET_TYPE(value) != (DAT_UINT32)DAT_IB_ERR)
		return dat_strerror((DAT_RETURN)value, message, NULL);
	*message = "DAT_IB_ERR";
	return DAT_SUCCESS;
}

/* Gives the name of an event's status; success is a blank. DAT_INVALID_PARAMETER: the status is unknown. */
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
