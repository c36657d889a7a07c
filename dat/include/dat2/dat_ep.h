/* Endpoints: making them, connecting them and ending their connections. */
#ifndef _DAT_EP_H_
#define _DAT_EP_H_

#include <dat2/dat_memory.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum dat_service_type {
	DAT_SERVICE_TYPE_RC, /* A reliable, ordered connection to one peer. */
	DAT_SERVICE_TYPE_EXTENSION_BASE
} DAT_SERVICE_TYPE;

/* What an endpoint must be able to do. A request is a send, an RDMA operation or a bind. */
typedef struct dat_ep_attr {
	DAT_SERVICE_TYPE service_type;
	DAT_SEG_LENGTH max_message_size; /* Bytes in a send. */
	DAT_SEG_LENGTH max_rdma_size;	 /* Bytes in an RDMA read or write. */
	DAT_QOS qos;
	DAT_COMPLETION_FLAGS recv_completion_flags;    /* How receives wake a waiter. */
	DAT_COMPLETION_FLAGS request_completion_flags; /* How requests do. */
	DAT_COUNT max_recv_dtos;		       /* Receives outstanding. */
	DAT_COUNT max_request_dtos;		       /* Requests outstanding. */
	DAT_COUNT max_recv_iov;			       /* Segments in a receive. */
	DAT_COUNT max_request_iov;		       /* Segments in a request. */
	DAT_COUNT max_rdma_read_in;		       /* The peer's RDMA reads in progress. */
	DAT_COUNT max_rdma_read_out;		       /* This end's RDMA reads in progress. */
	DAT_COUNT srq_soft_hw;			       /* See dat_ep_set_watermark(). */
	DAT_COUNT max_rdma_read_iov;		       /* Local segments in an RDMA read. */
	DAT_COUNT max_rdma_write_iov;		       /* Local segments in an RDMA write. */

	/* Two arrays of further attributes, each after its length. */
	DAT_COUNT ep_transport_specific_count;
	DAT_NAMED_ATTR *ep_transport_specific;
	DAT_COUNT ep_provider_specific_count;
	DAT_NAMED_ATTR *ep_provider_specific;
} DAT_EP_ATTR;

/* An UNCONFIGURED state is the like-named state of an endpoint that lacks a zone or an EVD. */
typedef enum dat_ep_state {
	DAT_EP_STATE_UNCONNECTED, /* New, or reset. */
	DAT_EP_STATE_UNCONFIGURED_UNCONNECTED,
	DAT_EP_STATE_RESERVED, /* Held by an RSP. */
	DAT_EP_STATE_UNCONFIGURED_RESERVED,
	DAT_EP_STATE_PASSIVE_CONNECTION_PENDING, /* Its RSP has had a request. */
	DAT_EP_STATE_UNCONFIGURED_PASSIVE,
	DAT_EP_STATE_ACTIVE_CONNECTION_PENDING,	   /* It has asked to connect. */
	DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING, /* The provider made it for a request. */
	DAT_EP_STATE_UNCONFIGURED_TENTATIVE,
	DAT_EP_STATE_CONNECTED,
	DAT_EP_STATE_DISCONNECT_PENDING,
	DAT_EP_STATE_DISCONNECTED,	    /* Whatever is posted now is flushed. */
	DAT_EP_STATE_COMPLETION_PENDING,    /* It has accepted; the peer has yet to confirm. */
	DAT_EP_STATE_CONNECTED_SINGLE_PATH, /* High availability: one path is left. */
	DAT_EP_STATE_CONNECTED_MULTI_PATH   /* High availability: there are several. */
} DAT_EP_STATE;

/* An older name. */
#define DAT_EP_STATE_ERROR DAT_EP_STATE_DISCONNECTED

/* The addresses point into the provider. The remote address and qualifier mean something once connected. */
typedef struct dat_ep_param {
	DAT_IA_HANDLE ia_handle;
	DAT_EP_STATE ep_state;
	DAT_COMM comm;
	DAT_IA_ADDRESS_PTR local_ia_address_ptr;
	DAT_PORT_QUAL local_port_qual;
	DAT_IA_ADDRESS_PTR remote_ia_address_ptr;
	DAT_PORT_QUAL remote_port_qual;
	DAT_PZ_HANDLE pz_handle;
	DAT_EVD_HANDLE recv_evd_handle;
	DAT_EVD_HANDLE request_evd_handle;
	DAT_EVD_HANDLE connect_evd_handle;
	DAT_SRQ_HANDLE srq_handle; /* Null if it has a receive queue of its own. */
	DAT_EP_ATTR ep_attr;
} DAT_EP_PARAM;

/* One bit for each field of DAT_EP_PARAM, then for each of its ep_attr. */
typedef DAT_UINT64 DAT_EP_PARAM_MASK;
#define DAT_EP_FIELD_IA_HANDLE UINT64_C(0x00000001)
#define DAT_EP_FIELD_EP_STATE UINT64_C(0x00000002)
#define DAT_EP_FIELD_COMM UINT64_C(0x00000004)
#define DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR UINT64_C(0x00000008)
#define DAT_EP_FIELD_LOCAL_PORT_QUAL UINT64_C(0x00000010)
#define DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR UINT64_C(0x00000020)
#define DAT_EP_FIELD_REMOTE_PORT_QUAL UINT64_C(0x00000040)
#define DAT_EP_FIELD_PZ_HANDLE UINT64_C(0x00000080)
#define DAT_EP_FIELD_RECV_EVD_HANDLE UINT64_C(0x00000100)
#define DAT_EP_FIELD_REQUEST_EVD_HANDLE UINT64_C(0x00000200)
#define DAT_EP_FIELD_CONNECT_EVD_HANDLE UINT64_C(0x00000400)
#define DAT_EP_FIELD_SRQ_HANDLE UINT64_C(0x00000800)
#define DAT_EP_FIELD_EP_ATTR_SERVICE_TYPE UINT64_C(0x00001000)
#define DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE UINT64_C(0x00002000)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_SIZE UINT64_C(0x00004000)
#define DAT_EP_FIELD_EP_ATTR_QOS UINT64_C(0x00008000)
#define DAT_EP_FIELD_EP_ATTR_RECV_COMPLETION_FLAGS UINT64_C(0x00010000)
#define DAT_EP_FIELD_EP_ATTR_REQUEST_COMPLETION_FLAGS UINT64_C(0x00020000)
#define DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS UINT64_C(0x00040000)
#define DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS UINT64_C(0x00080000)
#define DAT_EP_FIELD_EP_ATTR_MAX_RECV_IOV UINT64_C(0x00100000)
#define DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_IOV UINT64_C(0x00200000)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IN UINT64_C(0x00400000)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_OUT UINT64_C(0x00800000)
#define DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW UINT64_C(0x01000000)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IOV UINT64_C(0x02000000)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_WRITE_IOV UINT64_C(0x04000000)
#define DAT_EP_FIELD_EP_ATTR_NUM_TRANSPORT_ATTR UINT64_C(0x08000000)
#define DAT_EP_FIELD_EP_ATTR_TRANSPORT_SPECIFIC_ATTR UINT64_C(0x10000000)
#define DAT_EP_FIELD_EP_ATTR_NUM_PROVIDER_ATTR UINT64_C(0x20000000)
#define DAT_EP_FIELD_EP_ATTR_PROVIDER_SPECIFIC_ATTR UINT64_C(0x40000000)
#define DAT_EP_FIELD_EP_ATTR_ALL UINT64_C(0x7ffff000)
#define DAT_EP_FIELD_ALL UINT64_C(0x7fffffff)

/* Whether a connection should have more than one path through the network. */
typedef enum dat_connect_flags {
	DAT_CONNECT_DEFAULT_FLAG = 0x00,
	DAT_CONNECT_MULTIPATH_FLAG = 0x01,	   /* If it can. */
	DAT_CONNECT_MULTIPATH_REQUIRED_FLAG = 0x02 /* Or else fail. */
} DAT_CONNECT_FLAGS;
#define DAT_CONNECT_MULTIPATH_REQUESTED_FLAG DAT_CONNECT_MULTIPATH_FLAG

/*
 * Makes an unconnected endpoint. The two queues' EVDs need DAT_EVD_DTO_FLAG and may be the same; the third needs
 * DAT_EVD_CONNECTION_FLAG. The zone and the EVDs may be null, to be set by dat_ep_modify(). A null attr means the
 * provider's defaults.
 * DAT_INVALID_PARAMETER: attr exceeds the adapter's limits, or sizes a queue that has no EVD.
 */
DAT_RETURN dat_ep_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE recv_evd_handle,
			 DAT_EVD_HANDLE request_evd_handle, DAT_EVD_HANDLE connect_evd_handle, const DAT_EP_ATTR *attr,
			 DAT_EP_HANDLE *ep_handle);

/* The same, for an endpoint that takes its receives from a shared queue. */
DAT_RETURN dat_ep_create_with_srq(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE recv_evd_handle,
				  DAT_EVD_HANDLE request_evd_handle, DAT_EVD_HANDLE connect_evd_handle,
				  DAT_SRQ_HANDLE srq_handle, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep_handle);

DAT_RETURN dat_ep_query(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param);

/* Gives the state, and whether each queue has nothing outstanding. */
DAT_RETURN dat_ep_get_status(DAT_EP_HANDLE ep_handle, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
			     DAT_BOOLEAN *request_idle);

/*
 * Changes the zone, EVDs or attributes that mask names.
 * DAT_INVALID_STATE: the endpoint has connected or accepted. DAT_INVALID_PARAMETER: a field cannot be changed.
 */
DAT_RETURN dat_ep_modify(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param);

/*
 * Asks the service point at an address and qualifier for a connection, and returns at once. The outcome comes as
 * one event on the connect EVD. The private data is copied, and the peer reads it with dat_cr_query().
 * DAT_INVALID_STATE: the endpoint is not unconnected, or has no zone. DAT_INVALID_ADDRESS: unusable address.
 * DAT_INVALID_PARAMETER: timeout is 0, or there is more private data than the provider's max_private_data_size.
 * DAT_MODEL_NOT_SUPPORTED: the provider does not offer that qos or those flags.
 */
DAT_RETURN dat_ep_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR remote_address, DAT_CONN_QUAL conn_qual,
			  DAT_TIMEOUT timeout, DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos,
			  DAT_CONNECT_FLAGS flags);

/* The same, to the address and qualifier that another endpoint is connected to. */
DAT_RETURN dat_ep_dup_connect(DAT_EP_HANDLE ep_handle, DAT_EP_HANDLE connected_ep_handle, DAT_TIMEOUT timeout,
			      DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos);

/* The same, to a common service point: the port is part of the address. */
DAT_RETURN dat_ep_common_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR remote_address, DAT_TIMEOUT timeout,
				 DAT_COUNT private_data_size, DAT_PVOID private_data);

/*
 * Ends a connection, or an attempt at one. A graceful disconnect lets posted requests finish first. What is left
 * completes with DAT_DTO_ERR_FLUSHED, and both ends get DAT_CONNECTION_EVENT_DISCONNECTED. If the endpoint is
 * disconnected already, the call succeeds; a graceful one then turns a DAT_CONNECTION_EVENT_BROKEN that has not
 * been dequeued into that event.
 * DAT_INVALID_STATE: it never began to connect.
 */
DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep_handle, DAT_CLOSE_FLAGS flags);

/* Readies a disconnected endpoint for another connection. DAT_INVALID_STATE: its connection has not ended. */
DAT_RETURN dat_ep_reset(DAT_EP_HANDLE ep_handle);

/*
 * Disconnects abruptly if need be, and frees the endpoint. Its queued events stay, with a stale ep_handle.
 * DAT_INVALID_STATE: a service point or a connection request holds it.
 */
DAT_RETURN dat_ep_free(DAT_EP_HANDLE ep_handle);

#ifdef __cplusplus
}
#endif

#endif
