#include "dapl/query.h"

#include <stdlib.h>

#include "dapl/entry.h"
#include "dapl/object/object.h"
#include "dapl/provider/transport.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

/* An open query belongs to no adapter, and only keeps the memory that its answer points to. */
struct query {
	struct object object;
	struct adapter_info info;
};

static DAT_RETURN describe(struct query *held, const char *name, const struct attribute_query *query)
{
	struct provider_entry *entry;
	struct device *device;
	const DAT_RETURN ret = entry_open_device(name, &entry, &held->info, &device);

	if (ret != DAT_SUCCESS)
		return ret;
	transport_close(device);
	held->object.handle = handle_new(&entry->calls, OBJECT_QUERY, &held->object, NULL);
	if (!held->object.handle)
		return out_of_memory();
	attribute_query_answer(query, &entry->key, &held->info);
	return DAT_SUCCESS;
}

DAT_RETURN query_open(const char *name, DAT_IA_HANDLE *query_handle, const struct attribute_query *query)
{
	/* Our registry has made these checks, and DAPL 2.1.10's has not. */
	DAT_RETURN ret = attribute_query_check(query);

	if (!query_handle)
		return bad_argument(2);
	if (!query->ia && !query->provider)
		return bad_argument(5);
	if (ret != DAT_SUCCESS)
		return ret;

	struct query *held = calloc(1, sizeof(*held));

	if (!held)
		return out_of_memory();
	ret = describe(held, name, query);
	if (ret != DAT_SUCCESS) {
		free(held);
		return ret;
	}
	*query_handle = held->object.handle;
	return DAT_SUCCESS;
}

DAT_RETURN query_close(DAT_IA_HANDLE query_handle)
{
	if (!handle_is_ours(query_handle) || !handle_revoke(query_handle, OBJECT_QUERY))
		return bad_handle(DAT_INVALID_HANDLE_IA);
	free(object_of(query_handle));
	handle_recycle(query_handle);
	return DAT_SUCCESS;
}
