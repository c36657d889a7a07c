#include "dapl/scalable/calls.h"

#include <sys/param.h>

#include "dapl/event/evd.h"
#include "dapl/listen/service_point.h"
#include "dapl/object/ia.h"
#include "dapl/scalable/header.h"
#include "dapl/scalable/sep.h"
#include "dapl/util/cause.h"
#include "dapl/util/random.h"
#include "dapl/util/status.h"

static bool is_in_use(const struct sep *sep)
{
	return sep->state != DAT_EP_STATE_UNCONNECTED && sep->state != DAT_EP_STATE_DISCONNECTED;
}

static void destroy(struct object *object)
{
	struct sep *sep = (struct sep *)object;

	if (is_in_use(sep)) {
		sep_note_end(sep, ENDING_ABRUPTLY, DAT_CONNECTION_EVENT_DISCONNECTED);
		for (uint32_t i = 0; i < sep->count; i++)
			ep_end_at_once(sep->lanes[i]);
		sep_advance(sep);
	}
	for (uint32_t i = 0; i < sep->count; i++) {
		struct ep *lane = sep->lanes[i];

		lane->group = NULL;
		lane->has_broken = false; /* it has had no event that a disconnect could take back */
		ep_stats(lane)->sep = 0;
	}
	sep_stop(sep);
	sep->evd->users--;
	object_free(object);
}

/* False unless they are distinct endpoints that could connect. */
static bool find_lanes(const struct ia *ia, const DAT_EP_HANDLE *handles, uint32_t count, struct ep **lanes)
{
	for (uint32_t i = 0; i < count; i++) {
		struct ep *lane = lanes[i] = ep_find(ia, handles[i]);

		if (!lane || !ep_allows(lane, EP_CONNECT) || !lane->qp || lane->group || lane->is_being_freed)
			return false;
		for (uint32_t earlier = 0; earlier < i; earlier++)
			if (lanes[earlier] == lane)
				return false;
	}
	return true;
}

static DAT_RETURN create(DAT_EVD_HANDLE evd_handle, va_list arguments)
{
	const uint32_t count = (uint32_t)va_arg(arguments, DAT_COUNT);
	const DAT_EP_HANDLE *lane_handles = va_arg(arguments, const DAT_EP_HANDLE *);
	DATX_SEP_HANDLE *sep_handle = va_arg(arguments, DATX_SEP_HANDLE *);
	ADAPTER_LOCKED struct ia *ia = ia_enter(evd_handle, OBJECT_EVD);
	struct evd *evd = ia ? evd_find_for(ia, evd_handle, DAT_EVD_CONNECTION_FLAG) : NULL;
	struct ep *lanes[DATX_MAX_LANES];

	if (!evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_CONN);
	if (count < 1 || count > DATX_MAX_LANES)
		return bad_argument(2);
	if (!lane_handles || !find_lanes(ia, lane_handles, count, lanes))
		return bad_argument(3);
	if (!sep_handle)
		return bad_argument(4);

	struct sep *sep = (struct sep *)object_new(ia, OBJECT_SEP, sizeof(*sep), destroy);

	if (!sep)
		return out_of_memory();
	sep->evd = evd;
	evd->users++;
	sep->count = count;
	for (uint32_t i = 0; i < count; i++) {
		sep->lanes[i] = lanes[i];
		lanes[i]->group = &sep->group;
		ep_stats(lanes[i])->sep = sep->object.record->number;
		ep_stats(lanes[i])->lane = i;
	}
	sep_init(sep);
	*sep_handle = sep->object.handle;
	return DAT_SUCCESS;
}

static DAT_RETURN start_listening(DAT_IA_HANDLE ia_handle, va_list arguments)
{
	const DAT_CONN_QUAL qualifier = va_arg(arguments, DAT_CONN_QUAL);
	DAT_EVD_HANDLE evd_handle = va_arg(arguments, DAT_EVD_HANDLE);

	return psp_create_filtering(ia_handle, qualifier, evd_handle, sep_filter_request,
				    va_arg(arguments, DAT_PSP_HANDLE *));
}

static struct private_data read_data(va_list arguments)
{
	const DAT_COUNT size = va_arg(arguments, DAT_COUNT);

	return (struct private_data){ va_arg(arguments, const void *), size };
}

/* The data's size is the call's argument at that position. */
static DAT_RETURN check_ready(const struct sep *sep, struct private_data data, DAT_COUNT limit, unsigned int position)
{
	const DAT_RETURN ret = private_data_check(data, limit - LANE_HEADER_SIZE, position);

	return ret != DAT_SUCCESS || sep->state == DAT_EP_STATE_UNCONNECTED ? ret : wrong_ep_state(sep->state);
}

static DAT_RETURN start_connecting(struct sep *sep, va_list arguments)
{
	const DAT_SOCK_ADDR *address = va_arg(arguments, DAT_IA_ADDRESS_PTR);
	const DAT_CONN_QUAL qualifier = va_arg(arguments, DAT_CONN_QUAL);
	const DAT_TIMEOUT timeout = va_arg(arguments, DAT_TIMEOUT);
	const struct private_data data = read_data(arguments);
	struct ia *ia = sep->object.ia;

	if (!address || !qualifier || !timeout)
		return bad_argument(!address ? 2 : !qualifier ? 3 : 4);

	DAT_RETURN ret = check_ready(sep, data, ia->info.max_connect_data, 5);

	if (ret == DAT_SUCCESS)
		ret = sep_connect_lane(sep, 0, address, qualifier, data);
	if (ret != DAT_SUCCESS)
		return ret;
	sep_move(sep, DAT_EP_STATE_ACTIVE_CONNECTION_PENDING);
	if (timeout != DAT_TIMEOUT_INFINITE)
		event_loop_start_timer(&ia->loop, &sep->timeout, timeout * MICROSECOND);
	return DAT_SUCCESS;
}

static DAT_RETURN accept_request(struct sep *sep, va_list arguments)
{
	struct ia *ia = sep->object.ia;
	struct cr *cr = (struct cr *)object_find(ia, va_arg(arguments, DAT_CR_HANDLE), OBJECT_CR);
	const struct private_data data = read_data(arguments);

	if (!cr)
		return bad_handle(DAT_INVALID_HANDLE_CR);

	const DAT_RETURN ret = cr->lanes ? check_ready(sep, data, ia->info.max_accept_data, 3) : bad_argument(2);

	if (ret != DAT_SUCCESS)
		return ret;
	if (!ep_allows(sep->lanes[0], EP_ACCEPT))
		return ep_wrong_state(sep->lanes[0]);
	sep->agreed = MIN(sep->count, cr->lanes);
	sep->token = random_number() | 1;
	sep_move(sep, DAT_EP_STATE_COMPLETION_PENDING);
	ia->counters[DCNT_IA_SP_CR_ACCEPTED]++;
	sep_accept_lane(sep, 0, cr, data);
	return DAT_SUCCESS;
}

/* The wait lets go of the mutex. Returns null if the scalable endpoint has been freed meanwhile. */
static struct sep *wait_for_lanes(struct sep *sep, struct ep *(*wait)(struct ep *lane))
{
	const struct ia *ia = sep->object.ia;
	DATX_SEP_HANDLE sep_handle = sep->object.handle;

	for (uint32_t i = 0; sep && i < sep->count; i++) {
		wait(sep->lanes[i]);
		sep = sep_find(ia, sep_handle);
	}
	return sep;
}

/* Returns null in the same case. */
static struct sep *disconnect(struct sep *sep, bool is_graceful)
{
	if (!is_graceful)
		sep = wait_for_lanes(sep, ep_let_finished_requests_show);
	if (!sep || !is_in_use(sep))
		return sep;
	sep->was_left_gracefully |= is_graceful;
	sep_note_end(sep, is_graceful && sep->group.is_open ? ENDING_GRACEFULLY : ENDING_ABRUPTLY,
		     DAT_CONNECTION_EVENT_DISCONNECTED);
	sep_advance(sep);
	sep = wait_for_lanes(sep, ep_wait_for_end);
	if (sep)
		sep_advance(sep);
	return sep;
}

static DAT_RETURN start_disconnecting(struct sep *sep, DAT_CLOSE_FLAGS flags)
{
	if (flags != DAT_CLOSE_GRACEFUL_FLAG && flags != DAT_CLOSE_ABRUPT_FLAG)
		return bad_argument(2);
	if (sep->state == DAT_EP_STATE_UNCONNECTED)
		return wrong_ep_state(sep->state);
	disconnect(sep, flags == DAT_CLOSE_GRACEFUL_FLAG);
	return DAT_SUCCESS;
}

DAT_RETURN sep_extension(DAT_HANDLE handle, DATX_OP op, va_list arguments)
{
	if (op == DATX_SEP_CREATE_OP)
		return create(handle, arguments);
	if (op == DATX_SEP_LISTEN_OP)
		return start_listening(handle, arguments);

	ADAPTER_LOCKED struct ia *ia = ia_enter(handle, OBJECT_SEP);
	struct sep *sep = ia ? (struct sep *)object_of(handle) : NULL;

	if (!sep || sep->is_being_freed)
		return bad_handle(DAT_INVALID_HANDLE1);
	if (op == DATX_SEP_CONNECT_OP)
		return start_connecting(sep, arguments);
	if (op == DATX_SEP_ACCEPT_OP)
		return accept_request(sep, arguments);
	if (op == DATX_SEP_DISCONNECT_OP)
		return start_disconnecting(sep, va_arg(arguments, DAT_CLOSE_FLAGS));
	sep->is_being_freed = true;
	sep = disconnect(sep, false);
	if (sep)
		destroy(&sep->object);
	return DAT_SUCCESS;
}
