#include "dapl/psp.h"

#include "dapl/cr.h"
#include "dapl/evd.h"
#include "dapl/ia.h"
#include "dapl/status.h"

/* Where dat_psp_create_any looks: each provider maps these one to one, and none needs a privilege. */
enum {
	FIRST_FREE_QUALIFIER = 1024,
	LAST_FREE_QUALIFIER = 64535
};

struct psp {
	struct object object;
	DAT_CONN_QUAL qualifier;
	struct evd *evd;
	struct listener *listener;
};

static bool is_in_use(DAT_RETURN ret)
{
	return DAT_GET_TYPE(ret) == DAT_CONN_QUAL_IN_USE;
}

static DAT_RETURN listen_on(struct psp *psp, DAT_CONN_QUAL qualifier)
{
	struct ia *ia = psp->object.ia;
	const DAT_RETURN ret = cm_listen(ia->cm, psp, qualifier, &psp->listener);

	if (ret == DAT_SUCCESS)
		psp->qualifier = qualifier;
	if (!is_in_use(ret))
		return ret;
	list_for_each(link, &ia->objects[OBJECT_PSP])
		if (container_of(link, struct psp, object.link)->qualifier == qualifier)
			return failure(DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE);
	/* Another owner's, so without the error class: programs that hunt for a free one compare with this value. */
	return DAT_CONN_QUAL_IN_USE;
}

static DAT_RETURN listen_on_any(struct psp *psp)
{
	struct ia *ia = psp->object.ia;

	for (int tries = LAST_FREE_QUALIFIER - FIRST_FREE_QUALIFIER; tries >= 0; tries--) {
		if (++ia->last_free_qualifier < FIRST_FREE_QUALIFIER || ia->last_free_qualifier > LAST_FREE_QUALIFIER)
			ia->last_free_qualifier = FIRST_FREE_QUALIFIER;

		const DAT_RETURN ret = listen_on(psp, ia->last_free_qualifier);

		if (!is_in_use(ret))
			return ret;
	}
	return failure(DAT_CONN_QUAL_UNAVAILABLE, DAT_NO_SUBTYPE);
}

/* Either the qualifier is not 0, or `chosen` is not null. */
static DAT_RETURN create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_CONN_QUAL *chosen,
			 DAT_EVD_HANDLE evd_handle, DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);

	struct evd *evd = evd_find(ia, evd_handle, DAT_EVD_CR_FLAG);

	if (!qualifier && !chosen)
		return bad_argument(2);
	if (!evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_CR);
	if (flags != DAT_PSP_CONSUMER_FLAG)
		return flags == DAT_PSP_PROVIDER_FLAG ? not_supported() : bad_argument(4);
	if (!psp_handle)
		return bad_argument(5);

	struct psp *psp = (struct psp *)object_new(ia, OBJECT_PSP, sizeof(*psp));

	if (!psp)
		return out_of(DAT_RESOURCE_MEMORY);

	const DAT_RETURN ret = chosen ? listen_on_any(psp) : listen_on(psp, qualifier);

	if (ret != DAT_SUCCESS) {
		object_free(&psp->object);
		return ret;
	}
	psp->evd = evd;
	evd->users++;
	if (chosen)
		*chosen = psp->qualifier;
	*psp_handle = psp->object.handle;
	return DAT_SUCCESS;
}

DAT_RETURN psp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd_handle, DAT_PSP_FLAGS flags,
		      DAT_PSP_HANDLE *psp_handle)
{
	return create(ia_handle, qualifier, NULL, evd_handle, flags, psp_handle);
}

DAT_RETURN psp_create_any(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd_handle,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle)
{
	return create(ia_handle, 0, qualifier, evd_handle, flags, psp_handle);
}

DAT_RETURN psp_query(DAT_PSP_HANDLE psp_handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(psp_handle, OBJECT_PSP);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_PSP);

	if (ret != DAT_SUCCESS)
		return ret;

	const struct psp *psp = (struct psp *)object_of(psp_handle);

	*param = (DAT_PSP_PARAM){
		.ia_handle = ia_consumer_handle(ia),
		.conn_qual = psp->qualifier,
		.evd_handle = psp->evd->object.handle,
		.psp_flags = DAT_PSP_CONSUMER_FLAG,
	};
	return DAT_SUCCESS;
}

void psp_destroy(struct object *object)
{
	struct psp *psp = (struct psp *)object;

	cm_stop_listening(psp->listener);
	psp->evd->users--;
	object_free(object);
}

DAT_RETURN psp_free(DAT_PSP_HANDLE psp_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(psp_handle, OBJECT_PSP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_PSP);
	psp_destroy(object_of(psp_handle));
	return DAT_SUCCESS;
}

void psp_report_request(struct psp *psp, struct connection *connection, struct private_data data)
{
	struct ia *ia = psp->object.ia;
	DAT_EVENT event = empty_event(DAT_CONNECTION_REQUEST_EVENT);
	DAT_CR_ARRIVAL_EVENT_DATA *arrival = &event.event_data.cr_arrival_event_data;

	connection->ends.local_qualifier = psp->qualifier;

	struct object *cr = cr_new(ia, connection, data);

	if (!cr) {
		cm_release(connection);
		return;
	}
	arrival->sp_handle.psp_handle = psp->object.handle;
	arrival->local_ia_address_ptr = &ia->info.address.any;
	arrival->conn_qual = psp->qualifier;
	arrival->cr_handle = cr->handle;
	arrival->truncate_flag = DAT_FALSE;
	if (connection->datagrams)
		event_extend(&event, DAT_IB_UD_CONNECTION_REQUEST_EVENT,
			     &(DAT_IB_EXTENSION_EVENT_DATA){ .type = DAT_IB_UD_CONNECT_REQUEST });

	/* The EVD's length is the backlog. */
	evd_lock(psp->evd);
	const bool queued = evd_offer(psp->evd, &event);
	evd_unlock(psp->evd);

	if (!queued) {
		progress_defer(&ia->progress, &psp->evd->overflow_report);
		cr_destroy(cr);
	}
}
