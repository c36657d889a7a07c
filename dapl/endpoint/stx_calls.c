#include "dapl/endpoint/stx_calls.h"

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/event/stx.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

static void count_on_evd(const struct stx *stx, bool is_there)
{
	evd_count_layer(stx->evd, is_there);
	evd_serve_shared_slots(stx->evd, is_there ? stx->depth : -(int64_t)stx->depth);
}

static void destroy(struct object *object)
{
	count_on_evd((struct stx *)object, false);
	object_free(object);
}

static DAT_RETURN create(DAT_EVD_HANDLE evd_handle, va_list arguments)
{
	const DAT_COUNT depth = va_arg(arguments, DAT_COUNT);
	DATX_STX_HANDLE *stx_handle = va_arg(arguments, DATX_STX_HANDLE *);
	ADAPTER_LOCKED struct ia *ia = ia_enter(evd_handle, OBJECT_EVD);
	struct evd *evd = ia ? evd_find_for(ia, evd_handle, DAT_EVD_DTO_FLAG) : NULL;

	if (!evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	if (depth < 1)
		return bad_argument(2);
	if (!stx_handle)
		return bad_argument(3);
	if (!evd_could_hold(evd, (uint32_t)depth + HIDDEN_REQUESTS))
		return out_of(DAT_RESOURCE_TEVD);

	struct stx *stx = (struct stx *)object_new(ia, OBJECT_STX, sizeof(*stx), destroy);

	if (!stx)
		return out_of_memory();
	stx->evd = evd;
	stx->depth = (uint32_t)depth;
	stx->object.record->stx = (struct stx_stats){ .evd = evd->object.record->number, .depth = stx->depth };
	count_on_evd(stx, true);
	*stx_handle = stx->object.handle;
	return DAT_SUCCESS;
}

static DAT_RETURN create_endpoint(struct stx *stx, va_list arguments)
{
	DAT_EP_PARAM param = { .pz_handle = va_arg(arguments, DAT_PZ_HANDLE) };

	param.recv_evd_handle = va_arg(arguments, DAT_EVD_HANDLE);
	param.connect_evd_handle = va_arg(arguments, DAT_EVD_HANDLE);
	param.srq_handle = va_arg(arguments, DAT_SRQ_HANDLE);

	const DAT_EP_ATTR *attr = va_arg(arguments, const DAT_EP_ATTR *);

	return ep_create_sharing(stx, param, attr, va_arg(arguments, DAT_EP_HANDLE *));
}

static DAT_RETURN query(const struct stx *stx, va_list arguments)
{
	DAT_COUNT *depth = va_arg(arguments, DAT_COUNT *);
	DAT_COUNT *outstanding = va_arg(arguments, DAT_COUNT *);

	evd_lock(stx->evd);
	evd_poll(stx->evd);
	evd_unlock(stx->evd);
	if (depth)
		*depth = (DAT_COUNT)stx->depth;
	if (outstanding)
		*outstanding = (DAT_COUNT)stx->outstanding;
	return DAT_SUCCESS;
}

DAT_RETURN stx_extension(DAT_HANDLE handle, DATX_OP op, va_list arguments)
{
	if (op == DATX_STX_CREATE_OP)
		return create(handle, arguments);

	ADAPTER_LOCKED struct ia *ia = ia_enter(handle, OBJECT_STX);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE1);

	struct stx *stx = (struct stx *)object_of(handle);

	if (op == DATX_STX_EP_CREATE_OP)
		return create_endpoint(stx, arguments);
	if (op == DATX_STX_QUERY_OP)
		return query(stx, arguments);
	if (stx->endpoints)
		return bad_state(DAT_NO_SUBTYPE);
	destroy(&stx->object);
	return DAT_SUCCESS;
}
