#include "dapl/listen/name_calls.h"

#include <stdio.h>
#include <stdlib.h>

#include "dapl/listen/service_point.h"
#include "dapl/name/publisher.h"
#include "dapl/name/resolver.h"
#include "dapl/net/address.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/sleep.h"
#include "dapl/util/status.h"

struct published_name {
	struct name_publisher publisher;
	struct stats_record *record;
};

/* Names that begin with a number sign are ucm's own. */
static bool read_name(va_list arguments, struct name *name)
{
	const char *text = va_arg(arguments, const char *);

	return text && text[0] != '#' && name_from_text(text, name);
}

static void free_name(struct ia *ia, struct published_name *name)
{
	stats_remove(&ia->stats, name->record);
	free(name);
}

static void describe(const struct name_publisher *publisher, struct name_stats *stats)
{
	stats->qualifier = publisher->qualifier;
	stats->port = address_port(&publisher->at);
	snprintf(stats->name, sizeof(stats->name), "%s", publisher->name.text);
	address_text(&publisher->at, stats->address);
}

static DAT_RETURN publish(struct service_point *point, va_list arguments)
{
	struct ia *ia = point->object.ia;
	struct name name;

	if (!read_name(arguments, &name))
		return bad_argument(2);
	if (point->name)
		return bad_state(DAT_NO_SUBTYPE);

	struct published_name *made = malloc(sizeof(*made));

	if (!made)
		return out_of_memory();
	made->record = stats_add(&ia->stats, RECORD_NAME);
	if (!made->record) {
		free(made);
		return out_of_memory();
	}
	made->publisher = (struct name_publisher){
		.loop = &ia->loop,
		.name = name,
		.qualifier = point->qualifier,
		.answers = &made->record->name.answers,
	};

	const DAT_RETURN ret =
		name_publisher_start(&made->publisher, &ia->names, va_arg(arguments, const DAT_SOCK_ADDR *));

	if (ret != DAT_SUCCESS) {
		free_name(ia, made);
		return ret;
	}
	describe(&made->publisher, &made->record->name);
	point->name = made;
	return DAT_SUCCESS;
}

void service_point_withdraw_name(struct service_point *point)
{
	if (!point->name)
		return;
	name_publisher_stop(&point->name->publisher);
	free_name(point->object.ia, point->name);
	point->name = NULL;
}

/* A resolve holds nothing of its adapter, so that a close need not wait for it. */
struct resolve {
	struct handle *ia_handle;
	uint32_t generation;
	struct name_query query;
	uint64_t deadline;
	DAT_SOCK_ADDR6 *address;
	DAT_CONN_QUAL *qualifier;
};

static bool is_adapter_open(void *context)
{
	const struct resolve *resolve = context;
	struct handle *handle = resolve->ia_handle;

	lock_acquire(&handle->lock);
	const bool is_open = handle->type == OBJECT_IA && handle->generation == resolve->generation;
	lock_release(&handle->lock);
	return is_open;
}

static DAT_RETURN begin_resolve(struct resolve *resolve, va_list arguments)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(resolve->ia_handle, OBJECT_IA);
	const DAT_SOCK_ADDR *host = va_arg(arguments, const DAT_SOCK_ADDR *);
	struct name name;

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	if (!host)
		return bad_argument(2);
	if (!read_name(arguments, &name))
		return bad_argument(3);
	resolve->generation = ia->handle->generation;
	resolve->deadline = deadline_after(va_arg(arguments, DAT_TIMEOUT));
	resolve->address = va_arg(arguments, DAT_SOCK_ADDR6 *);
	resolve->qualifier = va_arg(arguments, DAT_CONN_QUAL *);
	if (!resolve->address || !resolve->qualifier)
		return bad_argument(resolve->address ? 6 : 5);
	return name_query_open(&resolve->query, &ia->names, host, &name);
}

static DAT_RETURN resolve_name(DAT_IA_HANDLE ia_handle, va_list arguments)
{
	struct resolve resolve = { .ia_handle = ia_handle };
	struct name_target target;
	DAT_RETURN ret = begin_resolve(&resolve, arguments);

	if (ret == DAT_SUCCESS)
		ret = name_resolve_blocking(&resolve.query, resolve.deadline, is_adapter_open, &resolve, &target);
	if (ret != DAT_SUCCESS)
		return ret;
	*resolve.address = target.address.v6;
	*resolve.qualifier = target.qualifier;
	return DAT_SUCCESS;
}

static struct ia *enter_service_point(DAT_HANDLE handle)
{
	struct ia *ia = NULL;

	for (enum object_type type = OBJECT_PSP; !ia && type <= OBJECT_CSP; type++)
		ia = ia_enter(handle, type);
	return ia;
}

DAT_RETURN name_extension(DAT_HANDLE handle, DATX_OP op, va_list arguments)
{
	if (op == DATX_NAME_RESOLVE_OP)
		return resolve_name(handle, arguments);

	ADAPTER_LOCKED struct ia *ia = enter_service_point(handle);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE1);

	struct service_point *point = service_point_of(handle);

	if (op == DATX_NAME_PUBLISH_OP)
		return publish(point, arguments);
	if (!point->name)
		return bad_state(DAT_NO_SUBTYPE);
	service_point_withdraw_name(point);
	return DAT_SUCCESS;
}
