/* The passive side of a connection: service points, and the requests that they receive. */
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

/*
 * Listens on a qualifier. Requests come as events on the EVD, which needs DAT_EVD_CR_FLAG; its length is the backlog.
 * DAT_CONN_QUAL_IN_USE: something listens there already.
 */
DAT_RETURN dat_psp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL conn_qual, DAT_EVD_HANDLE evd_handle,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle);

/* The same, on a free qualifier, which it gives back. DAT_CONN_QUAL_UNAVAILABLE: none is free. */
DAT_RETURN dat_psp_create_any(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL *conn_qual, DAT_EVD_HANDLE evd_handle,
			      DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle);

DAT_RETURN dat_psp_query(DAT_PSP_HANDLE psp_handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param);

/* Stops listening. Connections that were accepted stay up. */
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

/*
 * Listens for a single request, and reserves an endpoint for it. If that is null, the provider makes one.
 * DAT_CONN_QUAL_IN_USE: something listens there already. DAT_INVALID_STATE: the endpoint is not unconnected.
 */
DAT_RETURN dat_rsp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL conn_qual, DAT_EP_HANDLE ep_handle,
			  DAT_EVD_HANDLE evd_handle, DAT_RSP_HANDLE *rsp_handle);

DAT_RETURN dat_rsp_query(DAT_RSP_HANDLE rsp_handle, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param);

/* Stops listening. If no request came, the endpoint is unconnected again. */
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

/*
 * Listens on a socket address, port included, for dat_ep_common_connect().
 * DAT_PORT_IN_USE: something listens there already. DAT_COMM_NOT_SUPPORTED: the provider lacks that transport.
 */
DAT_RETURN dat_csp_create(DAT_IA_HANDLE ia_handle, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address,
			  DAT_EVD_HANDLE evd_handle, DAT_CSP_HANDLE *csp_handle);

DAT_RETURN dat_csp_query(DAT_CSP_HANDLE csp_handle, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param);

/* Stops listening. Connections that were accepted stay up. */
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

/* Tells who is asking, and with what private data. */
DAT_RETURN dat_cr_query(DAT_CR_HANDLE cr_handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param);

/*
 * Accepts on an unconnected endpoint; ep_handle is null if the request has one already. The outcome comes as an
 * event on that endpoint's connect EVD. Success frees the request.
 * DAT_INVALID_STATE: the endpoint is in use. DAT_INVALID_PARAMETER: there is too much private data.
 */
DAT_RETURN dat_cr_accept(DAT_CR_HANDLE cr_handle, DAT_EP_HANDLE ep_handle, DAT_COUNT private_data_size,
			 DAT_PVOID private_data);

/* Refuses, and frees the request. The peer gets the private data with DAT_CONNECTION_EVENT_PEER_REJECTED. */
DAT_RETURN dat_cr_reject(DAT_CR_HANDLE cr_handle, DAT_COUNT private_data_size, DAT_PVOID private_data);

/* Passes the request to the service point on another qualifier of this adapter. Success ends this handle. */
DAT_RETURN dat_cr_handoff(DAT_CR_HANDLE cr_handle, DAT_CONN_QUAL conn_qual);

#ifdef __cplusplus
}
#endif

#endif
