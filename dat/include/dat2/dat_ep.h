/**
 * @file
 * Endpoints: making them, connecting them and ending their connections.
 *
 * @param ep_handle The endpoint.
 * @param ia_handle The adapter.
 * @param pz_handle The protection zone whose memory the endpoint may use.
 * @param recv_evd_handle The EVD for the completions of receives. It needs DAT_EVD_DTO_FLAG.
 * @param request_evd_handle The EVD for the completions of requests. It needs DAT_EVD_DTO_FLAG, and may be the same as
 *     @p recv_evd_handle.
 * @param connect_evd_handle The EVD for the start and end of connections. It needs DAT_EVD_CONNECTION_FLAG.
 * @param attr What the endpoint must be able to do, or null for the provider's defaults.
 * @param timeout How long the attempt may take in microseconds, or DAT_TIMEOUT_INFINITE.
 * @param private_data_size The number of bytes in @p private_data, from 0 to the provider's max_private_data_size.
 * @param private_data Bytes for the peer, which reads them with dat_cr_query(). The call copies them.
 * @param qos The quality of service. Dapple's providers offer only DAT_QOS_BEST_EFFORT.
 */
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

/**
 * Makes an unconnected endpoint.
 *
 * An endpoint is one end of a connection. It has a queue of receives and a queue of requests. The zone and the EVDs may
 * be null, to be set later by dat_ep_modify().
 *
 * @param ep_handle Receives the endpoint.
 * @retval DAT_INVALID_PARAMETER @p attr exceeds the adapter's limits, or sizes a queue that has no EVD.
 * @retval DAT_MODEL_NOT_SUPPORTED @p attr asks for datagrams, and the provider has none.
 * @see dat_ep_create_with_srq(), dat_ep_connect(), dat_cr_accept(), dat_ep_free()
 */
DAT_RETURN dat_ep_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE recv_evd_handle,
			 DAT_EVD_HANDLE request_evd_handle, DAT_EVD_HANDLE connect_evd_handle, const DAT_EP_ATTR *attr,
			 DAT_EP_HANDLE *ep_handle);

/**
 * Makes an endpoint that takes its receives from a shared queue.
 *
 * The call is like dat_ep_create(), but the endpoint has no receive queue of its own, so max_recv_dtos and max_recv_iov
 * are ignored. Post its receives with dat_srq_post_recv().
 *
 * @param srq_handle The shared receive queue.
 * @param ep_handle Receives the endpoint.
 * @retval DAT_INVALID_PARAMETER @p attr exceeds the adapter's limits, or sizes a queue that has no EVD.
 * @see dat_srq_create(), dat_ep_free()
 */
DAT_RETURN dat_ep_create_with_srq(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE recv_evd_handle,
				  DAT_EVD_HANDLE request_evd_handle, DAT_EVD_HANDLE connect_evd_handle,
				  DAT_SRQ_HANDLE srq_handle, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep_handle);

/**
 * Gives the parameters of an endpoint.
 *
 * The parameters include its state, its attributes and the addresses of both ends.
 *
 * @param mask The fields wanted, such as DAT_EP_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 * @see dat_ep_get_status(), dat_ep_modify()
 */
DAT_RETURN dat_ep_query(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param);

/**
 * Gives an endpoint's state, and whether its queues are idle.
 *
 * A queue is idle when it has nothing outstanding. Each of the three outputs may be null.
 *
 * @param state Receives the state.
 * @param recv_idle Receives whether the receive queue is idle.
 * @param request_idle Receives whether the request queue is idle.
 * @see dat_ep_query()
 */
DAT_RETURN dat_ep_get_status(DAT_EP_HANDLE ep_handle, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
			     DAT_BOOLEAN *request_idle);

/**
 * Changes an endpoint's zone, EVDs or attributes.
 *
 * The endpoint must not have begun to connect or accept. To change the zone, a completion EVD, a depth or a segment
 * limit, its receive queue must be empty.
 *
 * @param mask The fields to change.
 * @param param The new values of those fields.
 * @retval DAT_INVALID_STATE The endpoint has connected or accepted, or it holds receives that the change would lose.
 * @retval DAT_INVALID_PARAMETER A field cannot be changed, or its value exceeds the adapter's limits.
 * @see dat_ep_create(), dat_ep_query()
 */
DAT_RETURN dat_ep_modify(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param);

/**
 * Asks a service point for a connection.
 *
 * The call returns at once. The outcome comes as one event on the endpoint's connect EVD, which is
 * DAT_CONNECTION_EVENT_ESTABLISHED if the peer accepts. Otherwise the event says that the request was rejected, that
 * the peer is unreachable, or that the time ran out.
 *
 * @param remote_address The address of the peer's adapter.
 * @param conn_qual The qualifier on which the peer listens.
 * @param flags Whether to have several paths. Dapple's providers offer only DAT_CONNECT_DEFAULT_FLAG.
 * @retval DAT_INVALID_STATE The endpoint is not unconnected, or has no zone.
 * @retval DAT_INVALID_ADDRESS The provider cannot use the address.
 * @retval DAT_INVALID_PARAMETER @p conn_qual or @p timeout is 0, or there is too much private data.
 * @retval DAT_MODEL_NOT_SUPPORTED The provider does not offer that @p qos or those @p flags.
 * @see dat_psp_create(), dat_cr_accept(), dat_ep_disconnect()
 */
DAT_RETURN dat_ep_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR remote_address, DAT_CONN_QUAL conn_qual,
			  DAT_TIMEOUT timeout, DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos,
			  DAT_CONNECT_FLAGS flags);

/**
 * Asks for a connection to the same place as another endpoint's.
 *
 * The call is like dat_ep_connect(), with the address and qualifier that the other endpoint is connected to.
 *
 * @param connected_ep_handle A connected endpoint of the same adapter.
 * @retval DAT_INVALID_STATE @p ep_handle is not unconnected or has no zone, or @p connected_ep_handle is not connected.
 * @retval DAT_INVALID_PARAMETER @p timeout is 0, or there is too much private data.
 * @retval DAT_MODEL_NOT_SUPPORTED The provider does not offer that @p qos.
 */
DAT_RETURN dat_ep_dup_connect(DAT_EP_HANDLE ep_handle, DAT_EP_HANDLE connected_ep_handle, DAT_TIMEOUT timeout,
			      DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos);

/**
 * Asks a common service point for a connection.
 *
 * The call is like dat_ep_connect(), but the port in the address takes the place of the qualifier.
 *
 * @param remote_address The socket address, port included, that the peer gave to dat_csp_create().
 * @retval DAT_INVALID_STATE The endpoint is not unconnected, or has no zone.
 * @retval DAT_INVALID_ADDRESS The provider cannot use the address.
 * @retval DAT_INVALID_PARAMETER @p timeout is 0, or there is too much private data.
 * @retval DAT_MODEL_NOT_SUPPORTED The provider's addresses have no port, as is so on ucm.
 */
DAT_RETURN dat_ep_common_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR remote_address, DAT_TIMEOUT timeout,
				 DAT_COUNT private_data_size, DAT_PVOID private_data);

/**
 * Ends a connection, or an attempt at one.
 *
 * A graceful disconnect lets posted requests finish first. Whatever is left completes with DAT_DTO_ERR_FLUSHED, and
 * both ends get DAT_CONNECTION_EVENT_DISCONNECTED.
 *
 * If the endpoint is disconnected already, the call succeeds. A graceful one then turns a DAT_CONNECTION_EVENT_BROKEN
 * that has not been dequeued into DAT_CONNECTION_EVENT_DISCONNECTED.
 *
 * @param flags DAT_CLOSE_ABRUPT_FLAG or DAT_CLOSE_GRACEFUL_FLAG.
 * @retval DAT_INVALID_STATE The endpoint never began to connect.
 * @see dat_ep_connect(), dat_ep_reset(), dat_ep_free()
 */
DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep_handle, DAT_CLOSE_FLAGS flags);

/**
 * Readies a disconnected endpoint for another connection.
 *
 * The endpoint becomes unconnected. If it is unconnected already, the call succeeds and changes nothing.
 *
 * @retval DAT_INVALID_STATE The endpoint's connection has not ended.
 * @see dat_ep_disconnect(), dat_ep_connect()
 */
DAT_RETURN dat_ep_reset(DAT_EP_HANDLE ep_handle);

/**
 * Frees an endpoint.
 *
 * If the endpoint is connected, the call first disconnects it abruptly. Its events that are already queued stay there,
 * with a stale ep_handle.
 *
 * @retval DAT_INVALID_STATE A service point or a connection request holds the endpoint.
 * @see dat_ep_create(), dat_ep_disconnect()
 */
DAT_RETURN dat_ep_free(DAT_EP_HANDLE ep_handle);

#ifdef __cplusplus
}
#endif

#endif
