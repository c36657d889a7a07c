/**
 * @file
 * The passive side of a connection: service points, and the requests that they receive.
 *
 * @param ia_handle The adapter.
 * @param conn_qual The qualifier to listen on.
 * @param evd_handle The EVD that gets the requests. It needs DAT_EVD_CR_FLAG, and its length is the backlog.
 * @param flags Whether the consumer or the provider makes the endpoint for each request.
 * @param psp_handle The public service point.
 * @param rsp_handle The reserved service point.
 * @param csp_handle The common service point.
 * @param cr_handle The request, from a DAT_CONNECTION_REQUEST_EVENT.
 * @param private_data_size The number of bytes in @p private_data, which may be 0.
 * @param private_data Bytes for the peer, which finds them in its connection event.
 */
#ifndef _DAT_SERVICE_H_
#define _DAT_SERVICE_H_

#include <dat2/dat_types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Public service points */

/* Who makes the endpoint for a request. */
typedef enum dat_psp_flags {
	DAT_PSP_CONSUMER_FLAG = 0x00, /* The consumer, who passes it to dat_cr_accept(). */
	DAT_PSP_PROVIDER_FLAG = 0x01  /* The provider; the consumer completes it with dat_ep_modify(). */
} DAT_PSP_FLAGS;

/* Which of those two a provider offers: the first, both, or the second. */
typedef enum dat_ep_creator_for_psp {
	DAT_PSP_CREATES_EP_NEVER,
	DAT_PSP_CREATES_EP_IFASKED,
	DAT_PSP_CREATES_EP_ALWAYS
} DAT_EP_CREATOR_FOR_PSP;

typedef struct dat_psp_param {
	DAT_IA_HANDLE ia_handle;
	DAT_CONN_QUAL conn_qual;
	DAT_EVD_HANDLE evd_handle;
	DAT_PSP_FLAGS psp_flags;
} DAT_PSP_PARAM;

typedef enum dat_psp_param_mask {
	DAT_PSP_FIELD_IA_HANDLE = 0x01,
	DAT_PSP_FIELD_CONN_QUAL = 0x02,
	DAT_PSP_FIELD_EVD_HANDLE = 0x04,
	DAT_PSP_FIELD_PSP_FLAGS = 0x08,
	DAT_PSP_FIELD_ALL = 0x0f
} DAT_PSP_PARAM_MASK;

/**
 * Listens for connection requests on a qualifier.
 *
 * The call makes a public service point. Each request comes as a DAT_CONNECTION_REQUEST_EVENT, which the program
 * answers with dat_cr_accept() or dat_cr_reject().
 *
 * @param psp_handle Receives the service point.
 * @retval DAT_CONN_QUAL_IN_USE Something listens there already.
 * @see dat_psp_create_any(), dat_psp_free(), dat_ep_connect()
 */
DAT_RETURN dat_psp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL conn_qual, DAT_EVD_HANDLE evd_handle,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle);

/**
 * Listens for connection requests on any free qualifier.
 *
 * The call is like dat_psp_create(), but the provider chooses the qualifier.
 *
 * @param conn_qual Receives the qualifier.
 * @param psp_handle Receives the service point.
 * @retval DAT_CONN_QUAL_UNAVAILABLE No qualifier is free.
 * @see dat_psp_free()
 */
DAT_RETURN dat_psp_create_any(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL *conn_qual, DAT_EVD_HANDLE evd_handle,
			      DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle);

/**
 * Gives the parameters of a public service point.
 *
 * The parameters are the arguments of dat_psp_create().
 *
 * @param mask The fields wanted, such as DAT_PSP_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 */
DAT_RETURN dat_psp_query(DAT_PSP_HANDLE psp_handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param);

/**
 * Frees a public service point.
 *
 * The service point stops listening. Connections that were accepted stay up.
 *
 * @see dat_psp_create()
 */
DAT_RETURN dat_psp_free(DAT_PSP_HANDLE psp_handle);

/* Reserved service points */

typedef struct dat_rsp_param {
	DAT_IA_HANDLE ia_handle;
	DAT_CONN_QUAL conn_qual;
	DAT_EVD_HANDLE evd_handle;
	DAT_EP_HANDLE ep_handle;
} DAT_RSP_PARAM;

typedef enum dat_rsp_param_mask {
	DAT_RSP_FIELD_IA_HANDLE = 0x01,
	DAT_RSP_FIELD_CONN_QUAL = 0x02,
	DAT_RSP_FIELD_EVD_HANDLE = 0x04,
	DAT_RSP_FIELD_EP_HANDLE = 0x08,
	DAT_RSP_FIELD_ALL = 0x0f
} DAT_RSP_PARAM_MASK;

/**
 * Listens for a single request, and reserves an endpoint for it.
 *
 * The call makes a reserved service point, which refuses every request after its first.
 *
 * @param ep_handle An unconnected endpoint. If it is null, the provider makes one for the request.
 * @param rsp_handle Receives the service point.
 * @retval DAT_CONN_QUAL_IN_USE Something listens there already.
 * @retval DAT_INVALID_STATE The endpoint is not unconnected.
 * @see dat_cr_accept(), dat_rsp_free(), dat_psp_create()
 */
DAT_RETURN dat_rsp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL conn_qual, DAT_EP_HANDLE ep_handle,
			  DAT_EVD_HANDLE evd_handle, DAT_RSP_HANDLE *rsp_handle);

/**
 * Gives the parameters of a reserved service point.
 *
 * The parameters are the arguments of dat_rsp_create().
 *
 * @param mask The fields wanted, such as DAT_RSP_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 */
DAT_RETURN dat_rsp_query(DAT_RSP_HANDLE rsp_handle, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param);

/**
 * Frees a reserved service point.
 *
 * The service point stops listening. If no request came, its endpoint is unconnected again.
 *
 * @see dat_rsp_create()
 */
DAT_RETURN dat_rsp_free(DAT_RSP_HANDLE rsp_handle);

/* Common service points */

typedef struct dat_csp_param {
	DAT_IA_HANDLE ia_handle;
	DAT_COMM *comm;
	DAT_IA_ADDRESS_PTR address_ptr;
	DAT_EVD_HANDLE evd_handle;
} DAT_CSP_PARAM;

typedef enum dat_csp_param_mask {
	DAT_CSP_FIELD_IA_HANDLE = 0x01,
	DAT_CSP_FIELD_COMM = 0x02,
	DAT_CSP_FIELD_IA_ADDRESS = 0x04,
	DAT_CSP_FIELD_EVD_HANDLE = 0x08,
	DAT_CSP_FIELD_ALL = 0x0f
} DAT_CSP_PARAM_MASK;

/**
 * Listens for connection requests on a socket address.
 *
 * The call makes a common service point, which peers reach with dat_ep_common_connect(). Its port is also its
 * qualifier, so dat_ep_connect() reaches it too.
 *
 * @param comm The domain, type and protocol of the transport, as for socket(2).
 * @param address The address to listen on, port included. With port 0 the provider finds a free one.
 * @param csp_handle Receives the service point.
 * @retval DAT_PORT_IN_USE Something listens there already.
 * @retval DAT_COMM_NOT_SUPPORTED The provider lacks that transport.
 * @retval DAT_INVALID_ADDRESS The address is not the adapter's.
 * @retval DAT_MODEL_NOT_SUPPORTED The provider's addresses have no port, as is so on ucm.
 * @see dat_cr_accept(), dat_csp_free()
 */
DAT_RETURN dat_csp_create(DAT_IA_HANDLE ia_handle, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address,
			  DAT_EVD_HANDLE evd_handle, DAT_CSP_HANDLE *csp_handle);

/**
 * Gives the parameters of a common service point.
 *
 * The parameters are the arguments of dat_csp_create().
 *
 * @param mask The fields wanted, such as DAT_CSP_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 */
DAT_RETURN dat_csp_query(DAT_CSP_HANDLE csp_handle, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param);

/**
 * Frees a common service point.
 *
 * The service point stops listening. Connections that were accepted stay up.
 *
 * @see dat_csp_create()
 */
DAT_RETURN dat_csp_free(DAT_CSP_HANDLE csp_handle);

/* Connection requests */

/* The pointers are good until the request is accepted or rejected. */
typedef struct dat_cr_param {
	DAT_IA_ADDRESS_PTR remote_ia_address_ptr;
	DAT_PORT_QUAL remote_port_qual;
	DAT_COUNT private_data_size; /* May be more than the peer sent, since some transports pad. */
	DAT_PVOID private_data;
	DAT_EP_HANDLE local_ep_handle; /* The endpoint that was reserved or made for it, or null. */
} DAT_CR_PARAM;

typedef enum dat_cr_param_mask {
	DAT_CR_FIELD_REMOTE_IA_ADDRESS_PTR = 0x01,
	DAT_CR_FIELD_REMOTE_PORT_QUAL = 0x02,
	DAT_CR_FIELD_PRIVATE_DATA_SIZE = 0x04,
	DAT_CR_FIELD_PRIVATE_DATA = 0x08,
	DAT_CR_FIELD_LOCAL_EP_HANDLE = 0x10,
	DAT_CR_FIELD_ALL = 0x1f
} DAT_CR_PARAM_MASK;

/**
 * Tells who is asking for a connection, and with what private data.
 *
 * The pointers in the parameters are good until the request is accepted or rejected.
 *
 * @param mask The fields wanted, such as DAT_CR_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 * @see dat_cr_accept(), dat_cr_reject()
 */
DAT_RETURN dat_cr_query(DAT_CR_HANDLE cr_handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param);

/**
 * Accepts a connection request.
 *
 * The outcome comes as an event on the endpoint's connect EVD. It is DAT_CONNECTION_EVENT_ESTABLISHED, or
 * DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR if the requester has given up. A call that succeeds frees the request.
 *
 * @param ep_handle An unconnected endpoint, or null if the request has one already.
 * @retval DAT_INVALID_STATE The endpoint is in use.
 * @retval DAT_INVALID_PARAMETER There is too much private data.
 * @see dat_cr_query(), dat_cr_reject(), dat_psp_create(), dat_ep_disconnect()
 */
DAT_RETURN dat_cr_accept(DAT_CR_HANDLE cr_handle, DAT_EP_HANDLE ep_handle, DAT_COUNT private_data_size,
			 DAT_PVOID private_data);

/**
 * Refuses a connection request.
 *
 * The peer gets DAT_CONNECTION_EVENT_PEER_REJECTED. A call that succeeds frees the request.
 *
 * @retval DAT_INVALID_PARAMETER There is too much private data.
 * @see dat_cr_query(), dat_cr_accept()
 */
DAT_RETURN dat_cr_reject(DAT_CR_HANDLE cr_handle, DAT_COUNT private_data_size, DAT_PVOID private_data);

/**
 * Passes a connection request to another service point.
 *
 * The request arrives there as a new event, with a new handle. A call that succeeds ends the old handle.
 *
 * @param conn_qual The qualifier of a service point on the same adapter.
 * @retval DAT_INVALID_PARAMETER No service point of this adapter listens on that qualifier.
 * @see dat_cr_accept(), dat_psp_create()
 */
DAT_RETURN dat_cr_handoff(DAT_CR_HANDLE cr_handle, DAT_CONN_QUAL conn_qual);

#ifdef __cplusplus
}
#endif

#endif
