/* DAT's calls on public, reserved and common service points. */
#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/listen/service_point.h"
#include "dapl/net/interface.h"
#include "dapl/object/ia.h"
#include "dapl/util/status.h"

static DAT_RETURN free_point(DAT_HANDLE handle, enum object_type type, DAT_RETURN_SUBTYPE kind)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(handle, type);

	if (!ia)
		return bad_handle(kind);
	service_point_destroy(object_of(handle));
	return DAT_SUCCESS;
}

/* Either the qualifier is not 0, or `chosen` is not null. */
static DAT_RETURN create_public(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_CONN_QUAL *chosen,
				DAT_EVD_HANDLE evd_handle, DAT_PSP_FLAGS flags, request_filter *filter,
				DAT_PSP_HANDLE *psp_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);

	struct evd *evd = evd_find_for(ia, evd_handle, DAT_EVD_CR_FLAG);
	struct service_point *point;

	if (!qualifier && !chosen)
		return bad_argument(2);
	if (!evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_CR);
	if (flags != DAT_PSP_CONSUMER_FLAG && flags != DAT_PSP_PROVIDER_FLAG)
		return bad_argument(4);
	if (!psp_handle)
		return bad_argument(filter ? 4 : 5);

	const DAT_RETURN ret = service_point_new(evd, OBJECT_PSP, qualifier, &point);

	if (ret != DAT_SUCCESS)
		return ret;
	point->makes_endpoints = flags == DAT_PSP_PROVIDER_FLAG;
	point->filter = filter;
	if (chosen) {
		*chosen = point->qualifier;
		ia->counters[DCNT_IA_PSP_CREATE_ANY]++;
	}
	*psp_handle = point->object.handle;
	return DAT_SUCCESS;
}

DAT_RETURN psp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd_handle, DAT_PSP_FLAGS flags,
		      DAT_PSP_HANDLE *psp_handle)
{
	return create_public(ia_handle, qualifier, NULL, evd_handle, flags, NULL, psp_handle);
}

DAT_RETURN psp_create_any(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd_handle,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle)
{
	return create_public(ia_handle, 0, qualifier, evd_handle, flags, NULL, psp_handle);
}

DAT_RETURN psp_create_filtering(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd_handle,
				request_filter *filter, DAT_PSP_HANDLE *psp_handle)
{
	return create_public(ia_handle, qualifier, NULL, evd_handle, DAT_PSP_CONSUMER_FLAG, filter, psp_handle);
}

DAT_RETURN psp_query(DAT_PSP_HANDLE psp_handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(psp_handle, OBJECT_PSP);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_PSP);

	if (ret != DAT_SUCCESS)
		return ret;

	const struct service_point *point = service_point_of(psp_handle);

	*param = (DAT_PSP_PARAM){
		.ia_handle = ia_consumer_handle(ia),
		.conn_qual = point->qualifier,
		.evd_handle = point->evd->object.handle,
		.psp_flags = point->makes_endpoints ? DAT_PSP_PROVIDER_FLAG : DAT_PSP_CONSUMER_FLAG,
	};
	return DAT_SUCCESS;
}

DAT_RETURN psp_free(DAT_PSP_HANDLE psp_handle)
{
	return free_point(psp_handle, OBJECT_PSP, DAT_INVALID_HANDLE_PSP);
}

DAT_RETURN rsp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep_handle,
		      DAT_EVD_HANDLE evd_handle, DAT_RSP_HANDLE *rsp_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);

	struct ep *ep = ep_find(ia, ep_handle);
	struct evd *evd = evd_find_for(ia, evd_handle, DAT_EVD_CR_FLAG);
	struct service_point *point;

	if (!qualifier)
		return bad_argument(2);
	if (ep_handle && (!ep || ep->is_being_freed))
		return bad_handle(DAT_INVALID_HANDLE_EP);
	if (!evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_CR);
	if (!rsp_handle)
		return bad_argument(5);
	if (ep && (!ep_allows(ep, EP_RESERVE) || ep->group))
		return ep_has_datagrams(ep) ? not_supported() : ep_wrong_state(ep);

	const DAT_RETURN ret = service_point_new(evd, OBJECT_RSP, qualifier, &point);

	if (ret != DAT_SUCCESS)
		return ret;
	point->ep = ep;
	point->ep_handle = ep_handle;
	point->makes_endpoints = !ep;
	if (ep)
		ep_move(ep, EP_RESERVE);
	*rsp_handle = point->object.handle;
	return DAT_SUCCESS;
}

DAT_RETURN rsp_query(DAT_RSP_HANDLE rsp_handle, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(rsp_handle, OBJECT_RSP);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_RSP);

	if (ret != DAT_SUCCESS)
		return ret;

	const struct service_point *point = service_point_of(rsp_handle);

	*param = (DAT_RSP_PARAM){
		.ia_handle = ia_consumer_handle(ia),
		.conn_qual = point->qualifier,
		.evd_handle = point->evd->object.handle,
		.ep_handle = point->ep_handle,
	};
	return DAT_SUCCESS;
}

DAT_RETURN rsp_free(DAT_RSP_HANDLE rsp_handle)
{
	return free_point(rsp_handle, OBJECT_RSP, DAT_INVALID_HANDLE_RSP);
}

/* True for the adapter's own address, and for the wildcard. */
static bool is_adapters_address(const struct ia *ia, const union address *address)
{
	const union address host = address_with_port(*address, 0);
	const union address *own = &ia->info.address;

	if (host.any.sa_family != own->any.sa_family)
		return false;
	if (host.any.sa_family == AF_INET)
		return host.v4.sin_addr.s_addr == INADDR_ANY || host.v4.sin_addr.s_addr == own->v4.sin_addr.s_addr;
	return IN6_IS_ADDR_UNSPECIFIED(&host.v6.sin6_addr) ||
	       IN6_ARE_ADDR_EQUAL(&host.v6.sin6_addr, &own->v6.sin6_addr);
}

static DAT_RETURN check_common(const struct ia *ia, const DAT_COMM *comm, const DAT_SOCK_ADDR *given)
{
	if (ia->info.address_has_no_port)
		return not_supported();
	if (!comm)
		return bad_argument(2);
	if (!given)
		return bad_argument(3);
	if (comm->domain != ia->info.address.any.sa_family || comm->type != SOCK_STREAM)
		return failure(DAT_COMM_NOT_SUPPORTED, DAT_NO_SUBTYPE);

	const union address address = address_copy(given);

	if (!is_adapters_address(ia, &address))
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	return DAT_SUCCESS;
}

/* The address's port is the qualifier. Port 0 asks for a free one, as it does of a socket. */
DAT_RETURN csp_create(DAT_IA_HANDLE ia_handle, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address, DAT_EVD_HANDLE evd_handle,
		      DAT_CSP_HANDLE *csp_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);
	DAT_RETURN ret = ia ? check_common(ia, comm, address) : bad_handle(DAT_INVALID_HANDLE_IA);

	if (ret != DAT_SUCCESS)
		return ret;

	const union address given = address_copy(address);
	struct evd *evd = evd_find_for(ia, evd_handle, DAT_EVD_CR_FLAG);
	struct service_point *point;

	if (!evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_CR);
	if (!csp_handle)
		return bad_argument(5);
	ret = service_point_new(evd, OBJECT_CSP, address_port(&given), &point);
	if (ret != DAT_SUCCESS)
		return DAT_GET_TYPE(ret) == DAT_CONN_QUAL_IN_USE ? failure(DAT_PORT_IN_USE, DAT_NO_SUBTYPE) : ret;
	point->comm = *comm;
	point->address = address_with_port(ia->info.address, (uint16_t)point->qualifier);
	*csp_handle = point->object.handle;
	return DAT_SUCCESS;
}

DAT_RETURN csp_query(DAT_CSP_HANDLE csp_handle, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(csp_handle, OBJECT_CSP);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_CSP);

	if (ret != DAT_SUCCESS)
		return ret;

	struct service_point *point = service_point_of(csp_handle);

	*param = (DAT_CSP_PARAM){
		.ia_handle = ia_consumer_handle(ia),
		.comm = &point->comm,
		.address_ptr = &point->address.any,
		.evd_handle = point->evd->object.handle,
	};
	return DAT_SUCCESS;
}

DAT_RETURN csp_free(DAT_CSP_HANDLE csp_handle)
{
	return free_point(csp_handle, OBJECT_CSP, DAT_INVALID_HANDLE_CSP);
}
