/**
 * @file
 * Counters: statistics on adapters, endpoints and EVDs.
 *
 * A provider has counters if its named attribute DAT_IB_ATTR_COUNTERS is "TRUE". The header dat2/dat_ib_counters.h
 * lists them.
 *
 * @param handle An adapter, an endpoint or an EVD.
 * @param counter A counter of that kind of object. DCNT_IA_ALL_COUNTERS, DCNT_EP_ALL_COUNTERS or DCNT_EVD_ALL_COUNTERS
 *     means all of them.
 * @param reset If this is not 0, the counters go back to 0 afterwards.
 * @param ia_handle The adapter.
 * @param type The group of counters.
 * @retval DAT_INVALID_PARAMETER There is no such counter or group.
 * @retval DAT_NOT_IMPLEMENTED The provider has no counters.
 */
#ifndef _DAT_IB_COUNTERS_H_
#define _DAT_IB_COUNTERS_H_

#include <dat2/dat_ib_types.h>

/* The provider has counters if it has a named attribute of this name, with the value "TRUE". */
#define DAT_IB_ATTR_COUNTERS "DAT_COUNTERS"

/* In all three lists, a name that ends in _DATA counts bytes, and the last name is the number of counters. */
typedef enum dat_ia_counters {
	/* Objects made and freed. */
	DCNT_IA_PZ_CREATE,
	DCNT_IA_PZ_FREE,
	DCNT_IA_LMR_CREATE,
	DCNT_IA_LMR_FREE,
	DCNT_IA_RMR_CREATE,
	DCNT_IA_RMR_FREE,
	DCNT_IA_PSP_CREATE,
	DCNT_IA_PSP_CREATE_ANY,
	DCNT_IA_PSP_FREE,
	DCNT_IA_RSP_CREATE,
	DCNT_IA_RSP_FREE,
	DCNT_IA_EVD_CREATE,
	DCNT_IA_EVD_FREE,
	DCNT_IA_EP_CREATE,
	DCNT_IA_EP_FREE,
	DCNT_IA_SRQ_CREATE,
	DCNT_IA_SRQ_FREE,

	/* Requests at service points. */
	DCNT_IA_SP_CR,
	DCNT_IA_SP_CR_ACCEPTED,
	DCNT_IA_SP_CR_REJECTED,

	/* The provider's own memory. */
	DCNT_IA_MEM_ALLOC,
	DCNT_IA_MEM_ALLOC_DATA,
	DCNT_IA_MEM_FREE,

	/* The device's asynchronous errors. */
	DCNT_IA_ASYNC_ERROR,
	DCNT_IA_ASYNC_QP_ERROR,
	DCNT_IA_ASYNC_CQ_ERROR,

	/* Connection management: messages sent (TX) and received (RX), and connections made. */
	DCNT_IA_CM_LISTEN,
	DCNT_IA_CM_REQ_TX,
	DCNT_IA_CM_REQ_RX,
	DCNT_IA_CM_REP_TX,
	DCNT_IA_CM_REP_RX,
	DCNT_IA_CM_RTU_TX,
	DCNT_IA_CM_RTU_RX,
	DCNT_IA_CM_USER_REJ_TX,
	DCNT_IA_CM_USER_REJ_RX,
	DCNT_IA_CM_ACTIVE_EST,
	DCNT_IA_CM_PASSIVE_EST,
	DCNT_IA_CM_AH_REQ_TX,
	DCNT_IA_CM_AH_REQ_RX,
	DCNT_IA_CM_AH_RESOLVED,
	DCNT_IA_CM_DREQ_TX,
	DCNT_IA_CM_DREQ_RX,
	DCNT_IA_CM_DREP_TX,
	DCNT_IA_CM_DREP_RX,
	DCNT_IA_CM_MRA_TX,
	DCNT_IA_CM_MRA_RX,
	DCNT_IA_CM_REQ_FULLQ_POLL,

	/* Its troubles: full queues, duplicates, repeats and refusals. */
	DCNT_IA_CM_ERR,
	DCNT_IA_CM_ERR_REQ_FULLQ,
	DCNT_IA_CM_ERR_REQ_DUP,
	DCNT_IA_CM_ERR_REQ_RETRY,
	DCNT_IA_CM_ERR_REP_DUP,
	DCNT_IA_CM_ERR_REP_RETRY,
	DCNT_IA_CM_ERR_RTU_DUP,
	DCNT_IA_CM_ERR_RTU_RETRY,
	DCNT_IA_CM_ERR_REFUSED,
	DCNT_IA_CM_ERR_RESET,
	DCNT_IA_CM_ERR_TIMEOUT,
	DCNT_IA_CM_ERR_REJ_TX,
	DCNT_IA_CM_ERR_REJ_RX,
	DCNT_IA_CM_ERR_DREQ_DUP,
	DCNT_IA_CM_ERR_DREQ_RETRY,
	DCNT_IA_CM_ERR_DREP_DUP,
	DCNT_IA_CM_ERR_DREP_RETRY,
	DCNT_IA_CM_ERR_MRA_DUP,
	DCNT_IA_CM_ERR_MRA_RETRY,
	DCNT_IA_CM_ERR_UNEXPECTED,

	/* The port's link. */
	DCNT_IA_LNK_ERR_RCV,
	DCNT_IA_LNK_ERR_RCV_REM_PHYS,
	DCNT_IA_LNK_ERR_RCV_CONSTRAINT,
	DCNT_IA_LNK_ERR_XMT_DISCARDS,
	DCNT_IA_LNK_ERR_XMT_CONTRAINT,
	DCNT_IA_LNK_ERR_INTEGRITY,
	DCNT_IA_LNK_ERR_EXC_BUF_OVERRUN,
	DCNT_IA_LNK_WARN_RCV_SW_RELAY,
	DCNT_IA_LNK_WARN_XMT_WAIT,

	/* The device's diagnostics, for receive (RQ) and send (SQ) queues. */
	DCNT_IA_DIAG_ERR_RQ_RAE,
	DCNT_IA_DIAG_ERR_RQ_OOS,
	DCNT_IA_DIAG_ERR_RQ_RIRE,
	DCNT_IA_DIAG_ERR_RQ_UDSDPRD,
	DCNT_IA_DIAG_ERR_SQ_RAE,
	DCNT_IA_DIAG_ERR_SQ_OOS,
	DCNT_IA_DIAG_ERR_SQ_RIRE,
	DCNT_IA_DIAG_ERR_SQ_RREE,
	DCNT_IA_DIAG_ERR_SQ_TREE,

	DCNT_IA_ALL_COUNTERS
} DAT_IA_COUNTERS;

typedef enum dat_ep_counters {
	DCNT_EP_CONNECT,
	DCNT_EP_DISCONNECT,

	/* Operations posted. */
	DCNT_EP_POST_SEND,
	DCNT_EP_POST_SEND_DATA,
	DCNT_EP_POST_SEND_UD,
	DCNT_EP_POST_SEND_UD_DATA,
	DCNT_EP_POST_RECV,
	DCNT_EP_POST_RECV_DATA,
	DCNT_EP_POST_WRITE,
	DCNT_EP_POST_WRITE_DATA,
	DCNT_EP_POST_WRITE_IMM,
	DCNT_EP_POST_WRITE_IMM_DATA,
	DCNT_EP_POST_READ,
	DCNT_EP_POST_READ_DATA,
	DCNT_EP_POST_CMP_SWAP,
	DCNT_EP_POST_FETCH_ADD,

	/* Receives completed. */
	DCNT_EP_RECV,
	DCNT_EP_RECV_DATA,
	DCNT_EP_RECV_UD,
	DCNT_EP_RECV_UD_DATA,
	DCNT_EP_RECV_IMM,
	DCNT_EP_RECV_IMM_DATA,
	DCNT_EP_RECV_RDMA_IMM,
	DCNT_EP_RECV_RDMA_IMM_DATA,

	DCNT_EP_ALL_COUNTERS
} DAT_EP_COUNTERS;

typedef enum dat_evd_counters {
	DCNT_EVD_WAIT,
	DCNT_EVD_WAIT_BLOCKED,
	DCNT_EVD_WAIT_NOTIFY,
	DCNT_EVD_DEQUEUE,
	DCNT_EVD_DEQUEUE_FOUND,
	DCNT_EVD_DEQUEUE_NOT_FOUND,
	DCNT_EVD_DEQUEUE_POLL,
	DCNT_EVD_DEQUEUE_POLL_FOUND,
	DCNT_EVD_CONN_CALLBACK,
	DCNT_EVD_DTO_CALLBACK,
	DCNT_EVD_ALL_COUNTERS
} DAT_EVD_COUNTERS;

/* The groups of an adapter's counters that can be started and stopped. */
typedef enum dat_ia_counter_type {
	DCNT_IA_CM,  /* Connection management. */
	DCNT_IA_LNK, /* The link. */
	DCNT_IA_DIAG /* Diagnostics. */
} DAT_IA_COUNTER_TYPE;

/**
 * Reads the counters of an adapter, an endpoint or an EVD.
 *
 * The call reads one counter, or all that the object has. A counter whose name ends in _DATA counts bytes.
 *
 * @param values Receives the value. For all the counters, it must have as many elements as @p counter says.
 * @see dat_ib_print_counters(), dat_ib_start_counter()
 */
#define dat_ib_query_counters(handle, counter, values, reset)                                                          \
	dat_extension_op((DAT_HANDLE)(handle), DAT_IB_QUERY_COUNTERS_OP, (int)(counter), (DAT_UINT64 *)(values),       \
			 (int)(reset))

/**
 * Prints the counters of an adapter, an endpoint or an EVD.
 *
 * The call is like dat_ib_query_counters(), but it prints the values on standard output.
 */
#define dat_ib_print_counters(handle, counter, reset)                                                                  \
	dat_extension_op((DAT_HANDLE)(handle), DAT_IB_PRINT_COUNTERS_OP, (int)(counter), (int)(reset))

/**
 * Begins the period over which a group of an adapter's counters is taken.
 *
 * The period lasts until dat_ib_stop_counter(). The counters of the link, or of the device's diagnostics, start again
 * from 0. Endpoints and EVDs count during a period of any group. The adapter's other counters always run.
 *
 * @see dat_ib_query_counters()
 */
#define dat_ib_start_counter(ia_handle, type)                                                                          \
	dat_extension_op((DAT_IA_HANDLE)(ia_handle), DAT_IB_START_COUNTERS_OP, (DAT_IA_COUNTER_TYPE)(type))

/**
 * Ends the period over which a group of an adapter's counters is taken.
 *
 * The period began with dat_ib_start_counter().
 *
 * @see dat_ib_query_counters()
 */
#define dat_ib_stop_counter(ia_handle, type)                                                                           \
	dat_extension_op((DAT_IA_HANDLE)(ia_handle), DAT_IB_STOP_COUNTERS_OP, (DAT_IA_COUNTER_TYPE)(type))

/* Older names. */
#define DAT_ATTR_COUNTERS DAT_IB_ATTR_COUNTERS
#define DAT_QUERY_COUNTERS_OP DAT_IB_QUERY_COUNTERS_OP
#define DAT_PRINT_COUNTERS_OP DAT_IB_PRINT_COUNTERS_OP

/**
 * Reads counters, under an older name.
 *
 * This is another name for dat_ib_query_counters().
 */
#define dat_query_counters dat_ib_query_counters

/**
 * Prints counters, under an older name.
 *
 * This is another name for dat_ib_print_counters().
 */
#define dat_print_counters dat_ib_print_counters

#endif
