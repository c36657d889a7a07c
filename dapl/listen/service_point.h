/* Service points, of the three kinds. Unless they are DAT's own calls, these need the adapter's mutex. */
#pragma once

#include "dapl/object/object.h"
#include "dapl/provider/adapter_info.h"

struct cr;

/* Sees each request first, and may change it. If it returns true it has answered and freed the request. */
typedef bool request_filter(struct cr *cr);

struct service_point {
	struct object object;
	DAT_CONN_QUAL qualifier;
	bool has_free_qualifier; /* Dapple chose it */
	struct evd *evd;
	struct listener *listener;
	struct published_name *name; /* or null */

	/* True of a public one with that flag, and of a reserved one that was given no endpoint. */
	bool makes_endpoints;
	request_filter *filter; /* of a public one, or null */

	/* Of a reserved service point. */
	struct ep *ep; /* null once a request has taken it */
	DAT_EP_HANDLE ep_handle;

	/* Of a common service point. */
	DAT_COMM comm;
	union address address;
};

static inline struct service_point *service_point_of(DAT_HANDLE checked)
{
	return (struct service_point *)object_of(checked);
}

/* service_point.c: listening, and the arrival of requests. */

/* With qualifier 0 it finds a free one. */
DAT_RETURN service_point_new(struct evd *evd, enum object_type type, DAT_CONN_QUAL qualifier,
			     struct service_point **point);
void service_point_destroy(struct object *object);
struct service_point *service_point_at(const struct ia *ia, DAT_CONN_QUAL qualifier);
/* Gives the request its endpoint, if the point has any, and tells the consumer. On failure nothing changes. */
DAT_RETURN service_point_offer(struct service_point *point, struct cr *cr);

/* service_calls.c */

DAT_RETURN psp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd_handle, DAT_PSP_FLAGS flags,
		      DAT_PSP_HANDLE *psp_handle);
DAT_RETURN psp_create_any(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd_handle,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle);
DAT_RETURN psp_create_filtering(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd_handle,
				request_filter *filter, DAT_PSP_HANDLE *psp_handle);
DAT_RETURN psp_query(DAT_PSP_HANDLE psp_handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param);
DAT_RETURN psp_free(DAT_PSP_HANDLE psp_handle);

DAT_RETURN rsp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep_handle,
		      DAT_EVD_HANDLE evd_handle, DAT_RSP_HANDLE *rsp_handle);
DAT_RETURN rsp_query(DAT_RSP_HANDLE rsp_handle, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param);
DAT_RETURN rsp_free(DAT_RSP_HANDLE rsp_handle);

DAT_RETURN csp_create(DAT_IA_HANDLE ia_handle, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address, DAT_EVD_HANDLE evd_handle,
		      DAT_CSP_HANDLE *csp_handle);
DAT_RETURN csp_query(DAT_CSP_HANDLE csp_handle, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param);
DAT_RETURN csp_free(DAT_CSP_HANDLE csp_handle);
