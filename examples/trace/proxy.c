/* Translates between the target's handles and the proxies that the program has for them. */
#include "trace.h"

#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/*
 * A proxy never changes and is never freed, since an event may name an object that is gone. When the target uses a
 * handle again, its proxy is used again too.
 */
struct proxy {
	const DAT_PROVIDER *table; /* First, where the registry looks for it. */
	void *inner;		   /* A handle, or the argument of an agent. */
	DAT_AGENT_FUNC agent;	   /* Null for a handle. */
};

static pthread_mutex_t proxies_lock = PTHREAD_MUTEX_INITIALIZER;
static void *proxies;

static void lock_proxies(void)
{
	pthread_mutex_lock(&proxies_lock);
}

static void unlock_proxies(void)
{
	pthread_mutex_unlock(&proxies_lock);
}

/* A child must not inherit the lock from a thread that it does not have. */
void proxies_watch_forks(void)
{
	pthread_atfork(lock_proxies, unlock_proxies, unlock_proxies);
}

static int compare(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct proxy));
}

static struct proxy *add(const struct proxy *wanted)
{
	struct proxy *proxy = malloc(sizeof(*proxy));

	if (!proxy)
		return NULL;
	*proxy = *wanted;
	if (tsearch(proxy, &proxies, compare))
		return proxy;
	free(proxy);
	return NULL;
}

static struct proxy *find_or_add(const struct proxy *wanted)
{
	lock_proxies();
	struct proxy **found = tfind(wanted, &proxies, compare);
	struct proxy *proxy = found ? *found : add(wanted);
	unlock_proxies();
	return proxy;
}

/* Null, DAT_EVD_ASYNC_EXISTS and the integers of adapters are all below the lowest address that Linux maps. */
static bool is_object(DAT_HANDLE handle)
{
	return (uintptr_t)handle >= 65536;
}

DAT_HANDLE inner(DAT_HANDLE handle)
{
	const bool is_proxy = is_object(handle) && table_of(handle)->ia_open_func == ia_open;

	return is_proxy ? ((const struct proxy *)handle)->inner : handle;
}

DAT_HANDLE outer(const DAT_PROVIDER *table, DAT_HANDLE handle)
{
	return is_object(handle) ? find_or_add(&(struct proxy){ .table = table, .inner = handle }) : handle;
}

DAT_HANDLE outer_ia(const DAT_PROVIDER *table, DAT_HANDLE handle)
{
	DAT_IA_HANDLE integer;

	if (!is_object(handle) && dats_get_ia_handle(handle, &handle) != DAT_SUCCESS)
		return DAT_HANDLE_NULL;
	handle = outer(table, handle);
	return dats_get_ia_handle(handle, &integer) == DAT_SUCCESS ? integer : handle;
}

static void call_agent(DAT_PVOID argument, DAT_EVD_HANDLE evd)
{
	const struct proxy *proxy = argument;

	proxy->agent(proxy->inner, outer(proxy->table, evd));
}

DAT_RETURN agent_to_inner(const DAT_PROVIDER *table, DAT_OS_WAIT_PROXY_AGENT *agent)
{
	if (!agent->proxy_agent_func)
		return DAT_SUCCESS;
	agent->instance_data = find_or_add(&(struct proxy){ table, agent->instance_data, agent->proxy_agent_func });
	agent->proxy_agent_func = call_agent;
	return agent->instance_data ? DAT_SUCCESS : OUT_OF_MEMORY;
}

void agent_to_outer(DAT_OS_WAIT_PROXY_AGENT *agent)
{
	const struct proxy *proxy = agent->instance_data;

	if (agent->proxy_agent_func == call_agent)
		*agent = (DAT_OS_WAIT_PROXY_AGENT){ proxy->inner, proxy->agent };
}

void event_to_outer(const DAT_PROVIDER *table, DAT_EVENT *event)
{
	DAT_EVENT_DATA *data = &event->event_data;
	DAT_CR_ARRIVAL_EVENT_DATA *request = &data->cr_arrival_event_data;

	event->evd_handle = outer(table, event->evd_handle);
	switch ((int)event->event_number) {
	case DAT_DTO_COMPLETION_EVENT:
	case DAT_IB_DTO_EVENT:
		data->dto_completion_event_data.ep_handle = outer(table, data->dto_completion_event_data.ep_handle);
		break;
	case DAT_RMR_BIND_COMPLETION_EVENT:
		data->rmr_completion_event_data.rmr_handle = outer(table, data->rmr_completion_event_data.rmr_handle);
		break;
	case DAT_CONNECTION_REQUEST_EVENT:
	case DAT_IB_UD_CONNECTION_REQUEST_EVENT:
		request->sp_handle.psp_handle = outer(table, request->sp_handle.psp_handle);
		request->cr_handle = outer(table, request->cr_handle);
		break;
	case DAT_CONNECTION_EVENT_ESTABLISHED ... DAT_CONNECTION_EVENT_UNREACHABLE:
	case DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED ... DAT_IB_UD_CONNECTION_ERROR_EVENT:
		data->connect_event_data.ep_handle = outer(table, data->connect_event_data.ep_handle);
		break;
	case DAT_ASYNC_ERROR_EVD_OVERFLOW ... DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR:
		data->asynch_error_event_data.dat_handle = outer_ia(table, data->asynch_error_event_data.dat_handle);
		break;
	default:
		tag_event_to_outer(table, event);
		break;
	}
}
