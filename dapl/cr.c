#include "dapl/cr.h"

#include "dapl/ep.h"
#include "dapl/ia.h"
#include "dapl/status.h"

struct cr {
	struct object object;
	struct connection *connection; /* null once the requester has given up */
	struct connection_ends ends;
	bool datagrams;
	DAT_COUNT data_size;
	_Alignas(max_align_t) uint8_t data[MAX_PRIVATE_DATA]; /* programs cast it to their own structures */
};

struct object *cr_new(struct ia *ia, struct connection *connection, struct private_data data)
{
	struct cr *cr = (struct cr *)object_new(ia, OBJECT_CR, sizeof(*cr));

	if (!cr)
		return NULL;
	connection->cr = cr;
	cr->connection = connection;
	cr->ends = connection->ends;
	cr->datagrams = connection->datagrams;
	cr->data_size = private_data_keep(cr->data, data);
	return &cr->object;
}

void cr_release_connection(struct cr *cr)
{
	if (cr->connection)
		cm_release(cr->connection);
	cr->connection = NULL;
}

void cr_destroy(struct object *object)
{
	cr_release_connection((struct cr *)object);
	object_free(object);
}

DAT_RETURN cr_query(DAT_CR_HANDLE cr_handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(cr_handle, OBJECT_CR);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_CR);

	if (ret != DAT_SUCCESS)
		return ret;

	struct cr *cr = (struct cr *)object_of(cr_handle);

	*param = (DAT_CR_PARAM){
		.remote_ia_address_ptr = &cr->ends.remote_address.any,
		.remote_port_qual = cr->ends.remote_qualifier,
		.private_data_size = cr->data_size,
		.private_data = cr->data,
		.local_ep_handle = DAT_HANDLE_NULL,
	};
	return DAT_SUCCESS;
}

static DAT_RETURN accept_on(struct ep *ep, const struct cr *cr, struct private_data answer)
{
	if (cr->datagrams != ep_has_datagrams(ep))
		return bad_argument(2);
	if (cr->datagrams)
		return exchange_accept(ep, cr->connection, (struct private_data){ cr->data, cr->data_size }, answer);

	const DAT_RETURN ret = ep_check_ready(ep, EP_ACCEPT);

	if (ret == DAT_SUCCESS)
		ep_accept(ep, cr->connection, answer);
	return ret;
}

DAT_RETURN cr_accept(DAT_CR_HANDLE cr_handle, DAT_EP_HANDLE ep_handle, DAT_COUNT data_size, DAT_PVOID data)
{
	const struct private_data answer = { data, data_size };
	ADAPTER_LOCKED struct ia *ia = ia_enter(cr_handle, OBJECT_CR);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_CR);

	struct cr *cr = (struct cr *)object_of(cr_handle);
	struct ep *ep = (struct ep *)object_find(ia, ep_handle, OBJECT_EP);
	DAT_RETURN ret =
		ep ? private_data_check(answer, ia->info.max_accept_data, 3) : bad_handle(DAT_INVALID_HANDLE_EP);

	if (ret == DAT_SUCCESS)
		ret = accept_on(ep, cr, answer);
	if (ret == DAT_SUCCESS)
		object_free(&cr->object); /* only now: the answer may be the request's own data */
	return ret;
}

DAT_RETURN cr_reject(DAT_CR_HANDLE cr_handle, DAT_COUNT data_size, DAT_PVOID data)
{
	const struct private_data answer = { data, data_size };
	ADAPTER_LOCKED struct ia *ia = ia_enter(cr_handle, OBJECT_CR);
	const DAT_RETURN ret =
		ia ? private_data_check(answer, ia->info.max_reject_data, 2) : bad_handle(DAT_INVALID_HANDLE_CR);

	if (ret != DAT_SUCCESS)
		return ret;

	struct cr *cr = (struct cr *)object_of(cr_handle);

	if (cr->connection)
		cm_reject(cr->connection, answer);
	object_free(&cr->object);
	return DAT_SUCCESS;
}
