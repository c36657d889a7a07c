/* The numbers and event data of the InfiniBand extensions. Programs include <dat2/dat_ib_extensions.h>. */
#ifndef _DAT_IB_TYPES_H_
#define _DAT_IB_TYPES_H_

#include <netinet/in.h>

#include <dat2/udat.h>

/* What an adapter with these extensions reports as extension_version. */
#define DAT_IB_EXTENSION_VERSION 209

/* The operations of dat_extension_op(). Each has a macro that passes the right arguments. */
typedef enum dat_ib_op {
	DAT_IB_FETCH_AND_ADD_OP,
	DAT_IB_CMP_AND_SWAP_OP,
	DAT_IB_RDMA_WRITE_IMMED_OP,
	DAT_IB_UD_SEND_OP,
	DAT_IB_QUERY_COUNTERS_OP,
	DAT_IB_PRINT_COUNTERS_OP,
	DAT_IB_COLLECTIVE_CREATE_MEMBER_OP,
	DAT_IB_COLLECTIVE_FREE_MEMBER_OP,
	DAT_IB_COLLECTIVE_CREATE_GROUP_OP,
	DAT_IB_COLLECTIVE_FREE_GROUP_OP,
	DAT_IB_COLLECTIVE_SET_CLOCK_OP,
	DAT_IB_COLLECTIVE_READ_CLOCK_OP,
	DAT_IB_COLLECTIVE_SCATTER_OP,
	DAT_IB_COLLECTIVE_SCATTERV_OP,
	DAT_IB_COLLECTIVE_GATHER_OP,
	DAT_IB_COLLECTIVE_GATHERV_OP,
	DAT_IB_COLLECTIVE_ALLGATHER_OP,
	DAT_IB_COLLECTIVE_ALLGATHERV_OP,
	DAT_IB_COLLECTIVE_ALLTOALL_OP,
	DAT_IB_COLLECTIVE_ALLTOALLV_OP,
	DAT_IB_COLLECTIVE_REDUCE_OP,
	DAT_IB_COLLECTIVE_ALLREDUCE_OP,
	DAT_IB_COLLECTIVE_REDUCE_SCATTER_OP,
	DAT_IB_COLLECTIVE_SCAN_OP,
	DAT_IB_COLLECTIVE_BROADCAST_OP,
	DAT_IB_COLLECTIVE_BARRIER_OP,
	DAT_IB_START_COUNTERS_OP,
	DAT_IB_STOP_COUNTERS_OP,
	DAT_IB_UD_CM_FREE_OP,
	DAT_IB_UD_AH_FREE_OP,
	DAT_IB_OPEN_QUERY_OP = DAT_OPEN_EXTENSION_BASE,
	DAT_IB_CLOSE_QUERY_OP = DAT_CLOSE_EXTENSION_BASE
} DAT_IB_OP;

/* More values for DAT_SERVICE_TYPE. */
typedef enum dat_ib_service_type {
	DAT_IB_SERVICE_TYPE_UD = DAT_SERVICE_TYPE_EXTENSION_BASE /* Unreliable datagrams, to many peers. */
} DAT_IB_SERVICE_TYPE;

/* More values for DAT_MEM_PRIV_FLAGS. */
typedef enum dat_ib_mem_priv_flags {
	DAT_IB_MEM_PRIV_REMOTE_ATOMIC = DAT_MEM_PRIV_EXTENSION_BASE /* DAT_MEM_PRIV_ALL_FLAG lacks it. */
} DAT_IB_MEM_PRIV_FLAGS;

/* More values for DAT_EVD_FLAGS. */
typedef enum dat_ib_evd_extension_flags {
	DAT_IB_EVD_EXTENSION_FLAG = DAT_EVD_EXTENSION_BASE
} DAT_IB_EVD_EXTENSION_FLAGS;

/* More values for DAT_HANDLE_TYPE. */
typedef enum dat_ib_handle_type {
	DAT_IB_HANDLE_TYPE_EXT = DAT_HANDLE_TYPE_EXTENSION_BASE,
	DAT_IB_HANDLE_TYPE_COLLECTIVE
} DAT_IB_HANDLE_TYPE;

/* More values for DAT_RETURN. */
typedef enum dat_ib_return {
	DAT_IB_ERR = DAT_EXTENSION_BASE,
	DAT_IB_COLLECTIVE_ERR
} DAT_IB_RETURN;

/* More values for DAT_EVENT_NUMBER. These events have a DAT_IB_EXTENSION_EVENT_DATA in event_extension_data. */
typedef enum dat_ib_event_number {
	/* A completion; it fills dto_completion_event_data too. */
	DAT_IB_DTO_EVENT = DAT_IB_EXTENSION_RANGE_BASE,

	/* Datagram endpoints "connect" to learn each other's address handles. */
	DAT_IB_UD_CONNECTION_REQUEST_EVENT,
	DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED,
	DAT_IB_UD_CONNECTION_REJECT_EVENT,
	DAT_IB_UD_CONNECTION_ERROR_EVENT,

	DAT_IB_COLLECTIVE_EVENT
} DAT_IB_EVENT_NUMBER;

/* More values for DAT_DTOS. */
typedef enum dat_ib_dtos {
	DAT_IB_DTO_RDMA_WRITE_IMMED = DAT_DTO_EXTENSION_BASE,
	DAT_IB_DTO_RECV_IMMED, /* A receive, used up by a write with immediate data. */
	DAT_IB_DTO_FETCH_ADD,
	DAT_IB_DTO_CMP_SWAP,
	DAT_IB_DTO_RECV_MSG_IMMED, /* A message with immediate data. */
	DAT_IB_DTO_SEND_UD,
	DAT_IB_DTO_RECV_UD,
	DAT_IB_DTO_RECV_UD_IMMED,
	DAT_IB_DTO_COLLECTIVES
} DAT_IB_DTOS;

/* What an extension's event reports. */
typedef enum dat_ib_ext_type {
	DAT_IB_FETCH_AND_ADD,
	DAT_IB_CMP_AND_SWAP,
	DAT_IB_RDMA_WRITE_IMMED,      /* At the writer. */
	DAT_IB_RDMA_WRITE_IMMED_DATA, /* At the target; see val.immed. */
	DAT_IB_RECV_IMMED_DATA,	      /* A message came with val.immed. */

	DAT_IB_UD_CONNECT_REQUEST,
	DAT_IB_UD_REMOTE_AH,	     /* The requester has its remote_ah. */
	DAT_IB_UD_PASSIVE_REMOTE_AH, /* The acceptor has its remote_ah. */
	DAT_IB_UD_SEND,
	DAT_IB_UD_RECV,
	DAT_IB_UD_CONNECT_REJECT,
	DAT_IB_UD_CONNECT_ERROR,

	/* The end of a collective operation; see coll. */
	DAT_IB_COLLECTIVE_CREATE_STATUS,
	DAT_IB_COLLECTIVE_CREATE_DATA,
	DAT_IB_COLLECTIVE_CLOCK_SET_STATUS,
	DAT_IB_COLLECTIVE_SCATTER_STATUS,
	DAT_IB_COLLECTIVE_SCATTERV_STATUS,
	DAT_IB_COLLECTIVE_GATHER_STATUS,
	DAT_IB_COLLECTIVE_GATHERV_STATUS,
	DAT_IB_COLLECTIVE_ALLGATHER_STATUS,
	DAT_IB_COLLECTIVE_ALLGATHERV_STATUS,
	DAT_IB_COLLECTIVE_ALLTOALL_STATUS,
	DAT_IB_COLLECTIVE_ALLTOALLV_STATUS,
	DAT_IB_COLLECTIVE_REDUCE_STATUS,
	DAT_IB_COLLECTIVE_ALLREDUCE_STATUS,
	DAT_IB_COLLECTIVE_REDUCE_SCATTER_STATUS,
	DAT_IB_COLLECTIVE_SCAN_STATUS,
	DAT_IB_COLLECTIVE_BROADCAST_STATUS,
	DAT_IB_COLLECTIVE_BARRIER_STATUS
} DAT_IB_EXT_TYPE;

typedef enum dat_ib_status {
	DAT_OP_SUCCESS = DAT_SUCCESS,
	DAT_IB_OP_ERR,
	DAT_IB_COLL_COMP_ERR /* A collective operation failed. */
} DAT_IB_STATUS;

typedef struct dat_ib_immed_data {
	DAT_UINT32 data; /* As the peer passed it. */
} DAT_IB_IMMED_DATA;

/* Where to send a datagram. Copy it out of the event that brings it. */
typedef struct dat_ib_addr_handle {
	struct ibv_ah *ah;	/* The provider's record of the path. */
	DAT_UINT32 qpn;		/* The number of the peer's queue pair. */
	DAT_SOCK_ADDR6 ia_addr; /* The peer's adapter, in any address family. */
} DAT_IB_ADDR_HANDLE;

typedef struct dat_ib_collective_event_data {
	DAT_HANDLE handle;   /* The group. */
	DAT_CONTEXT context; /* As given to the operation. */
} DAT_IB_COLLECTIVE_EVENT_DATA;

typedef struct dat_ib_extension_event_data {
	DAT_IB_EXT_TYPE type; /* Tells which of the members after status are filled. */
	DAT_IB_STATUS status;
	union {
		DAT_IB_IMMED_DATA immed;
	} val;
	__extension__ union {
		DAT_IB_ADDR_HANDLE remote_ah;
		DAT_IB_COLLECTIVE_EVENT_DATA coll;
	};
	DAT_CONTEXT context; /* With remote_ah: what dat_ib_ud_cm_free() takes. */
} DAT_IB_EXTENSION_EVENT_DATA;

/* Passes a DAT_CONTEXT as a variadic argument. In C the value may also have the type of one of its members. */
#define DAT_IB_AS_CONTEXT(value) (__extension__(DAT_CONTEXT)(value))

#endif
