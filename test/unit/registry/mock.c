#include "test/unit/registry/mock.h"

#include <dat2/dat_ib_extensions.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct instance {
	DAT_PROVIDER table;
	DAT_PROVIDER_INFO key;
	char parameters[sizeof(mock.parameters)];
	LIST_ENTRY(instance) link;
};

struct adapter {
	const struct instance *instance; /* Which begins with the table. */
};

/* Not locked, as in DAPL's providers. */
static LIST_HEAD(, instance) instances;

static void begin_serial_call(atomic_int *count)
{
	++*count;
	if (mock.serial_calls_running++ > 0)
		mock.overlaps++;
	sched_yield();
}

static void end_serial_call(void)
{
	mock.serial_calls_running--;
}

static bool is(const struct instance *instance, const char *parameters)
{
	return strcmp(instance->parameters, parameters) == 0;
}

static const struct instance *instance_of(DAT_IA_HANDLE handle)
{
	return ((const struct adapter *)handle)->instance;
}

/* The name must be the very pointer that the table holds. */
static DAT_RETURN make_adapter(const char *name, DAT_IA_HANDLE *handle)
{
	const struct instance *instance = LIST_FIRST(&instances);
	while (instance && instance->table.device_name != name)
		instance = LIST_NEXT(instance, link);
	struct adapter *adapter = instance ? malloc(sizeof(*adapter)) : NULL;
	if (!adapter)
		return DAT_INTERNAL_ERROR;
	adapter->instance = instance;
	mock.adapter = *handle = adapter;
	return DAT_SUCCESS;
}

static DAT_RETURN open_any(const char *name, DAT_IA_HANDLE *handle)
{
	begin_serial_call(&mock.opens);
	if (mock.during_open)
		mock.during_open();
	*handle = &instances; /* A failure leaves rubbish behind. */
	DAT_RETURN status = mock.open_status ? mock.open_status : make_adapter(name, handle);
	end_serial_call();
	return status;
}

static DAT_RETURN ia_open(DAT_NAME_PTR name, DAT_COUNT length, DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *handle)
{
	mock.async_evd_length = length;
	mock.given_async_evd = *async_evd;
	*async_evd = &mock;
	return open_any(name, handle);
}

static DAT_RETURN ia_close(DAT_IA_HANDLE handle, DAT_CLOSE_FLAGS flags)
{
	mock.closes++;
	mock.close_flags = flags;
	if (mock.during_close)
		mock.during_close(handle);
	if (mock.close_status == DAT_SUCCESS)
		free(handle);
	return mock.close_status;
}

/* The adapter's name is the entry's parameters. The version is left 0, which no key could be rebuilt from. */
static DAT_RETURN ia_query(DAT_IA_HANDLE handle, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
			   DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR *provider_attr)
{
	const struct instance *instance = instance_of(handle);
	if (async_evd)
		*async_evd = &mock;
	if (ia_mask) {
		memcpy(ia_attr->adapter_name, instance->parameters, sizeof(instance->parameters));
		ia_attr->extension_supported = is(instance, "plain") ? DAT_EXTENSION_NONE : DAT_EXTENSION_IB;
	}
	if (provider_mask)
		memcpy(provider_attr->provider_name, instance->key.ia_name, DAT_NAME_MAX_LENGTH);
	return DAT_SUCCESS;
}

static DAT_RETURN ia_ha_related(DAT_IA_HANDLE handle, DAT_NAME_PTR other_name, DAT_BOOLEAN *answer)
{
	const struct instance *instance = instance_of(handle);
	if (!is(instance, "related") && !is(instance, "apart"))
		return DAT_MODEL_NOT_SUPPORTED;
	*answer = other_name && is(instance, "related") ? DAT_TRUE : DAT_FALSE;
	return DAT_SUCCESS;
}

static DAT_RETURN open_query(const char *name, va_list arguments)
{
	DAT_IA_HANDLE *handle = va_arg(arguments, DAT_IA_HANDLE *);
	DAT_IA_ATTR_MASK ia_mask = va_arg(arguments, DAT_IA_ATTR_MASK);
	DAT_IA_ATTR *ia_attr = va_arg(arguments, DAT_IA_ATTR *);
	DAT_PROVIDER_ATTR_MASK provider_mask = va_arg(arguments, DAT_PROVIDER_ATTR_MASK);
	DAT_PROVIDER_ATTR *provider_attr = va_arg(arguments, DAT_PROVIDER_ATTR *);
	DAT_RETURN status = open_any(name, handle);
	return status ? status : ia_query(*handle, NULL, ia_mask, ia_attr, provider_mask, provider_attr);
}

static DAT_RETURN extension(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments)
{
	switch (op) {
	case DAT_IB_OPEN_QUERY_OP:
		return open_query(handle, arguments);
	case MOCK_OPEN_OP:
		mock.async_evd_length = va_arg(arguments, int);
		return open_any(handle, va_arg(arguments, DAT_HANDLE *));
	case MOCK_CLOSE_OP:
	case DAT_IB_CLOSE_QUERY_OP:
		return ia_close(handle, DAT_CLOSE_DEFAULT);
	case MOCK_ECHO_OP:
		*va_arg(arguments, DAT_HANDLE *) = handle;
		return DAT_SUCCESS;
	default:
		return DAT_MODEL_NOT_SUPPORTED;
	}
}

static void add_instance(const DAT_PROVIDER_INFO *key, const char *parameters)
{
	struct instance *instance = calloc(1, sizeof(*instance));
	if (!instance)
		return;
	instance->key = *key;
	snprintf(instance->parameters, sizeof(instance->parameters), "%s", parameters);
	instance->table = (DAT_PROVIDER){
		.device_name = instance->key.ia_name,
		.ia_open_func = ia_open,
		.ia_query_func = ia_query,
		.ia_close_func = ia_close,
		.ia_ha_related_func = ia_ha_related,
		.handle_extendedop_func = extension,
	};
	if (!is(instance, "idle") && dat_registry_add_provider(&instance->table, key) == DAT_SUCCESS)
		LIST_INSERT_HEAD(&instances, instance, link);
	else
		free(instance);
}

static void remove_instance(const DAT_PROVIDER_INFO *key)
{
	struct instance *instance = LIST_FIRST(&instances);
	while (instance && memcmp(&instance->key, key, sizeof(*key)) != 0)
		instance = LIST_NEXT(instance, link);
	if (instance && !is(instance, "sticky") && dat_registry_remove_provider(&instance->table, key) == DAT_SUCCESS) {
		LIST_REMOVE(instance, link);
		free(instance);
	}
}

void dat_provider_init(const DAT_PROVIDER_INFO *key, const char *parameters)
{
	begin_serial_call(&mock.inits);
	if (mock.during_init)
		mock.during_init();
	snprintf(mock.parameters, sizeof(mock.parameters), "%s", parameters);
	add_instance(key, parameters);
	end_serial_call();
}

void dat_provider_fini(const DAT_PROVIDER_INFO *key)
{
	begin_serial_call(&mock.finis);
	remove_instance(key);
	end_serial_call();
}
