#include "dat/query.h"

#include "dat/extension.h"
#include "dat/key.h"
#include "dat/lease.h"
#include "dat/locks.h"
#include "dat/log.h"
#include "dat/status.h"

#include <dat2/dat_ib_extensions.h>
#include <stdlib.h>
#include <sys/queue.h>

struct request {
	const char *name;
	DAT_HANDLE *handle;
	DAT_IA_ATTR_MASK ia_mask;
	DAT_IA_ATTR *ia_attributes;
	DAT_PROVIDER_ATTR_MASK provider_mask;
	DAT_PROVIDER_ATTR *provider_attributes;
};

struct query {
	LIST_ENTRY(query) link;
	DAT_HANDLE handle;
	struct lease lease;
};

/* Only a handle on this list reaches a provider's close: DAPL's providers crash on any other. */
static LIST_HEAD(, query) open_queries;

static void remember(struct query *query)
{
	lock_tables();
	LIST_INSERT_HEAD(&open_queries, query, link);
	unlock_tables();
}

static struct query *take(DAT_HANDLE handle)
{
	lock_tables();
	struct query *query = LIST_FIRST(&open_queries);
	while (query && query->handle != handle)
		query = LIST_NEXT(query, link);
	if (query)
		LIST_REMOVE(query, link);
	unlock_tables();
	return query;
}

static DAT_RETURN call_provider(const DAT_PROVIDER *provider, DAT_HANDLE handle, DAT_EXTENDED_OP op, ...)
{
	if (!provider->handle_extendedop_func)
		return failure(DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
	va_list arguments;
	va_start(arguments, op);
	DAT_RETURN status = provider->handle_extendedop_func(handle, op, arguments);
	va_end(arguments);
	return status;
}

static struct request read_request(va_list arguments)
{
	/* Not an initialiser, whose order of evaluation is open. */
	struct request request;
	request.name = va_arg(arguments, const char *);
	request.handle = va_arg(arguments, DAT_HANDLE *);
	request.ia_mask = va_arg(arguments, DAT_IA_ATTR_MASK);
	request.ia_attributes = va_arg(arguments, DAT_IA_ATTR *);
	request.provider_mask = va_arg(arguments, DAT_PROVIDER_ATTR_MASK);
	request.provider_attributes = va_arg(arguments, DAT_PROVIDER_ATTR *);
	return request;
}

/* The odd numbering is DAPL's. */
static DAT_RETURN check_request(const struct request *request, DAT_PROVIDER_INFO *key)
{
	if (!request->name)
		return invalid_handle(DAT_INVALID_ARG3);
	if (!key_set_name(key, request->name))
		return invalid_parameter(DAT_INVALID_ARG1);
	if (!request->handle)
		return invalid_parameter(DAT_INVALID_ARG2);
	if (!request->ia_attributes && !request->provider_attributes)
		return invalid_parameter(DAT_INVALID_ARG5);
	if (request->ia_mask && !request->ia_attributes)
		return invalid_parameter(DAT_INVALID_ARG4);
	if (request->provider_mask && !request->provider_attributes)
		return invalid_parameter(DAT_INVALID_ARG6);
	return DAT_SUCCESS;
}

static DAT_RETURN ask_provider(struct query *query, const DAT_PROVIDER_INFO *key, const struct request *request)
{
	DAT_RETURN status = lease_acquire(&query->lease, key);
	if (status != DAT_SUCCESS)
		return status;
	/* The name stands in for the handle that does not exist yet. */
	status = call_provider(query->lease.provider, query->lease.name, DAT_IB_OPEN_QUERY_OP, &query->handle,
			       request->ia_mask, request->ia_attributes, request->provider_mask,
			       request->provider_attributes);
	if (status != DAT_SUCCESS)
		lease_release(&query->lease);
	return status;
}

DAT_RETURN query_open(va_list arguments)
{
	const struct request request = read_request(arguments);
	DAT_PROVIDER_INFO key = {
		.dapl_version_major = DAT_VERSION_MAJOR,
		.dapl_version_minor = DAT_VERSION_MINOR,
		.is_thread_safe = DAT_FALSE,
	};
	DAT_RETURN status = check_request(&request, &key);
	if (status != DAT_SUCCESS)
		return status;
	struct query *query = calloc(1, sizeof(*query));
	if (!query)
		return out_of_memory();

	NO_CANCELLATION;
	lock_providers();
	status = ask_provider(query, &key, &request);
	unlock_providers();
	registry_log(TOPIC_CONSUMER_CALL, "%s: query returns %#x", request.name, status);
	if (status != DAT_SUCCESS) {
		free(query);
		return status;
	}
	extensions_enabled = true;
	*request.handle = query->handle;
	remember(query);
	return DAT_SUCCESS;
}

DAT_RETURN query_close(DAT_HANDLE handle)
{
	NO_CANCELLATION;
	struct query *query = take(handle);
	if (!query)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	DAT_RETURN status = call_provider(query->lease.provider, handle, DAT_IB_CLOSE_QUERY_OP);
	if (status != DAT_SUCCESS) {
		remember(query);
		return status;
	}
	lease_release(&query->lease);
	free(query);
	return DAT_SUCCESS;
}
