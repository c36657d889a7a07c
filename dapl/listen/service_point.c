#include "dapl/listen/service_point.h"

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/listen/cr.h"
#include "dapl/listen/free_qualifier.h"
#include "dapl/listen/name_calls.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

struct service_point *service_point_at(const struct ia *ia, DAT_CONN_QUAL qualifier)
{
	for (enum object_type type = OBJECT_PSP; type <= OBJECT_CSP; type++) {
		list_for_each(struct service_point, point, &ia->objects[type], object.link)
			if (point->qualifier == qualifier)
				return point;
	}
	return NULL;
}

static bool is_in_use(DAT_RETURN ret)
{
	return DAT_GET_TYPE(ret) == DAT_CONN_QUAL_IN_USE;
}

static DAT_RETURN listen_on(struct service_point *point, DAT_CONN_QUAL qualifier)
{
	struct ia *ia = point->object.ia;
	const DAT_RETURN ret = cm_listen(ia->cm, point, qualifier, &point->listener);

	if (ret == DAT_SUCCESS)
		point->qualifier = qualifier;
	if (!is_in_use(ret))
		return ret;
	/*
	 * For a qualifier in use elsewhere the code has no error class: programs that search for a free one compare
	 * with it.
	 */
	return service_point_at(ia, qualifier) ? failure(DAT_CONN_QUAL_IN_USE, DAT_NO_SUBTYPE) : DAT_CONN_QUAL_IN_USE;
}

static DAT_RETURN listen_on_any(struct service_point *point)
{
	const uint32_t start = free_qualifier_random_place();

	point->has_free_qualifier = true;
	for (uint32_t place = start; place < start + FREE_QUALIFIER_COUNT; place++) {
		const DAT_CONN_QUAL qualifier = free_qualifier_take(point->object.ia->info.kind, place);

		if (!qualifier)
			continue;

		const DAT_RETURN ret = listen_on(point, qualifier);

		if (ret != DAT_SUCCESS)
			free_qualifier_give_back(qualifier);
		if (!is_in_use(ret))
			return ret;
	}
	return failure(DAT_CONN_QUAL_UNAVAILABLE, DAT_NO_SUBTYPE);
}

bool service_point_takes_any_qualifier(const struct service_point *point)
{
	return point->has_free_qualifier;
}

DAT_RETURN service_point_new(struct evd *evd, enum object_type type, DAT_CONN_QUAL qualifier,
			     struct service_point **point)
{
	struct ia *ia = evd->object.ia;
	struct service_point *made = (struct service_point *)object_new(ia, type, sizeof(*made), service_point_destroy);

	if (!made)
		return out_of_memory();

	const DAT_RETURN ret = qualifier ? listen_on(made, qualifier) : listen_on_any(made);

	if (ret != DAT_SUCCESS) {
		object_free(&made->object);
		return ret;
	}
	made->evd = evd;
	evd->users++;
	ia->counters[DCNT_IA_CM_LISTEN]++;
	*point = made;
	return DAT_SUCCESS;
}

void service_point_destroy(struct object *object)
{
	struct service_point *point = (struct service_point *)object;

	service_point_withdraw_name(point);
	cm_stop_listening(point->listener);
	if (point->has_free_qualifier)
		free_qualifier_give_back(point->qualifier);
	if (point->ep)
		ep_move(point->ep, EP_RELEASE);
	point->evd->users--;
	object_free(object);
}

/* Posts the request's event. The EVD's length is the backlog. */
static bool announce(const struct service_point *point, const struct cr *cr)
{
	struct ia *ia = point->object.ia;
	DAT_EVENT event = empty_event(DAT_CONNECTION_REQUEST_EVENT);
	DAT_CR_ARRIVAL_EVENT_DATA *arrival = &event.event_data.cr_arrival_event_data;

	arrival->sp_handle.psp_handle = point->object.handle;
	arrival->local_ia_address_ptr = &ia->info.address.any;
	arrival->conn_qual = point->qualifier;
	arrival->cr_handle = cr->object.handle;
	arrival->truncate_flag = DAT_FALSE;
	event.event_extension_data[0] = cr->lanes;
	if (cr->datagrams)
		event_extend(&event, DAT_IB_UD_CONNECTION_REQUEST_EVENT,
			     &(DAT_IB_EXTENSION_EVENT_DATA){ .type = DAT_IB_UD_CONNECT_REQUEST });
	evd_lock(point->evd);
	const bool queued = evd_offer(point->evd, &event, 0);
	evd_unlock(point->evd);

	if (!queued) {
		ia->counters[DCNT_IA_CM_ERR_REQ_FULLQ]++;
		event_loop_defer(&ia->loop, &point->evd->overflow_report);
	}
	return queued;
}

DAT_RETURN service_point_offer(struct service_point *point, struct cr *cr)
{
	struct ia *ia = point->object.ia;
	const struct ep_config bare = ep_config_default(ia);
	struct ep *made = NULL;

	if (point->object.type == OBJECT_RSP && (!(point->ep || point->makes_endpoints) || cr->datagrams))
		return bad_argument(2);
	if (point->makes_endpoints && !cr->datagrams && ep_new(ia, &bare, &made) != DAT_SUCCESS)
		return out_of(DAT_RESOURCE_TEP);
	if (!announce(point, cr)) {
		if (made)
			ep_destroy(&made->object);
		return out_of(DAT_RESOURCE_TEVD);
	}
	cr->ep = made ? made : point->ep;
	point->ep = NULL;
	point->makes_endpoints &= point->object.type != OBJECT_RSP;
	if (cr->ep)
		ep_move(cr->ep, EP_CONNECT_REQUEST);
	if (cr->connection) {
		cr->connection->cr = cr;
		cr->connection->ends.local_qualifier = point->qualifier;
	}
	cr->object.record->cr.qualifier = point->qualifier;
	ia->counters[DCNT_IA_SP_CR]++;
	return DAT_SUCCESS;
}

void service_point_report_request(struct service_point *point, struct connection *connection, struct private_data data)
{
	struct ia *ia = point->object.ia;

	connection->ends.local_qualifier = point->qualifier;

	struct cr *cr = cr_new(ia, connection, data);

	ia->counters[connection->datagrams ? DCNT_IA_CM_AH_REQ_RX : DCNT_IA_CM_REQ_RX]++;
	if (!cr)
		cm_release(connection);
	else if (!(point->filter && point->filter(cr)) && service_point_offer(point, cr) != DAT_SUCCESS)
		cr_destroy(&cr->object);
}
