#include "dat/query.h"

#include "dapl/util/compiler.h"

#include "dat/conf/key.h"
#include "dat/handle.h"
#include "dat/provider_ref.h"
#include "dat/status.h"
#include "dat/util/locks.h"
#include "dat/util/log.h"

#include <dat2/dat_ib_extensions.h>
#include <stdlib.h>
#include <sys/queue.h>

struct query {
	LIST_ENTRY(query) link;
	DAT_HANDLE handle; /* Null after a vendor's operation, whose arguments we cannot read. */
	struct provider_ref ref;
};

/* Only a handle on this list reaches a provider's close: DAPL's providers crash on any other. */
static LIST_HEAD(, query) open_queries;

static void remember(struct query *query)
{
	lock_tables();
	LIST_INSERT_HEAD(&open_queries, query, link);
	unlock_tables();
}

/* The caller has locked the tables. */
static struct query *find(DAT_HANDLE handle)
{
	struct query *query;
	LIST_FOREACH(query, &open_queries, link)
	if (query->handle == handle)
		return query;
	LIST_FOREACH(query, &open_queries, link)
	if (!query->handle && query->ref.provider == provider_of(handle))
		return query;
	return NULL;
}

static struct query *take(DAT_HANDLE handle)
{
	lock_tables();
	struct query *query = is_object(handle) ? find(handle) : NULL;
	if (query)
		LIST_REMOVE(query, link);
	unlock_tables();
	return query;
}

/* Checks a query-only open's arguments without consuming them. The subtypes number them as DAPL 2.1.10 does. */
static DAT_RETURN check_arguments(va_list arguments, DAT_HANDLE **handle)
{
	va_list copy;
	va_copy(copy, arguments);
	*handle = va_arg(copy, DAT_HANDLE *);
	const DAT_IA_ATTR_MASK ia_mask = va_arg(copy, DAT_IA_ATTR_MASK);
	const DAT_IA_ATTR *ia_attributes = va_arg(copy, DAT_IA_ATTR *);
	const DAT_PROVIDER_ATTR_MASK provider_mask = va_arg(copy, DAT_PROVIDER_ATTR_MASK);
	const DAT_PROVIDER_ATTR *provider_attributes = va_arg(copy, DAT_PROVIDER_ATTR *);
	va_end(copy);

	if (!*handle)
		return invalid_parameter(DAT_INVALID_ARG2);
	if (!ia_attributes && !provider_attributes)
		return invalid_parameter(DAT_INVALID_ARG5);
	if (ia_mask && !ia_attributes)
		return invalid_parameter(DAT_INVALID_ARG4);
	if (provider_mask && !provider_attributes)
		return invalid_parameter(DAT_INVALID_ARG6);
	return DAT_SUCCESS;
}

static DAT_RETURN call_provider(const struct provider_ref *ref, DAT_HANDLE handle, DAT_EXTENDED_OP op,
				va_list arguments)
{
	if (!ref->provider->handle_extendedop_func)
		return failure(DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
	return ref->provider->handle_extendedop_func(handle, op, arguments);
}

static DAT_RETURN ask_provider(struct provider_ref *ref, const DAT_PROVIDER_INFO *key, DAT_EXTENDED_OP op,
			       va_list arguments)
{
	DAT_RETURN status = provider_ref_acquire(ref, key);
	if (status != DAT_SUCCESS)
		return status;
	provider_ref_begin_open(ref);
	/* The name stands in for the handle that does not exist yet. */
	status = call_provider(ref, ref->name, op, arguments);
	provider_ref_end_open(ref);
	if (status != DAT_SUCCESS)
		provider_ref_release(ref);
	return status;
}

OUT_OF_LINE DAT_RETURN query_open(DAT_EXTENDED_OP op, va_list arguments)
{
	const char *name = va_arg(arguments, const char *);
	DAT_PROVIDER_INFO key = {
		.dapl_version_major = DAT_VERSION_MAJOR,
		.dapl_version_minor = DAT_VERSION_MINOR,
		.is_thread_safe = DAT_FALSE,
	};
	if (!name)
		return invalid_handle(DAT_INVALID_ARG3);
	if (!key_set_name(&key, name))
		return invalid_parameter(DAT_INVALID_ARG1);
	DAT_HANDLE *handle = NULL;
	DAT_RETURN status = op == DAT_IB_OPEN_QUERY_OP ? check_arguments(arguments, &handle) : DAT_SUCCESS;
	if (status != DAT_SUCCESS)
		return status;
	struct query *query = calloc(1, sizeof(*query));
	if (!query)
		return out_of_memory();

	NO_CANCELLATION;
	DAT_HANDLE former = handle ? *handle : DAT_HANDLE_NULL;
	status = ask_provider(&query->ref, &key, op, arguments);
	registry_log(TOPIC_CONSUMER_CALL, "%s: query returns %#x", name, status);
	if (status != DAT_SUCCESS) {
		if (handle)
			*handle = former; /* A provider may write it and then fail. */
		free(query);
		return status;
	}
	extensions_enabled = true;
	query->handle = handle ? *handle : DAT_HANDLE_NULL;
	remember(query);
	return DAT_SUCCESS;
}

OUT_OF_LINE DAT_RETURN query_close(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments)
{
	NO_CANCELLATION;
	struct query *query = take(handle);
	if (!query)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	DAT_RETURN status = call_provider(&query->ref, handle, op, arguments);
	if (status != DAT_SUCCESS) {
		remember(query);
		return status;
	}
	provider_ref_release(&query->ref);
	free(query);
	return DAT_SUCCESS;
}
