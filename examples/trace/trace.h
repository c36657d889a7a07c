/*
 * A provider that prints each call on standard error, and forwards it to the entry that its parameters name:
 *
 *   traced u2.0 nonthreadsafe default /path/to/libdaplotrace.so.2 trace.1.0 "soft" ""
 *
 * The registry sends a call to the table that its first handle points to. So the program gets a proxy for each of the
 * target's handles, the inner ones, and every handle is translated on its way in or out.
 */
#pragma once

#include <dat2/dat_ib_extensions.h>
#include <dat2/dat_registry.h>

#define OUT_OF_MEMORY (DAT_CLASS_ERROR | DAT_INSUFFICIENT_RESOURCES | DAT_RESOURCE_MEMORY)

/* calls.c: the table that each entry copies */

extern const DAT_PROVIDER trace_calls;

/* Prints a call that has returned, and passes its status on. */
DAT_RETURN trace(const DAT_PROVIDER *table, const char *call, DAT_HANDLE handle, DAT_RETURN status);

/* Ends a call that makes an object: gives the program a proxy for it, or else frees it. */
DAT_RETURN adopt(DAT_HANDLE parent, DAT_HANDLE *made, DAT_RETURN (*undo)(DAT_HANDLE), DAT_RETURN status);

/* entry.c: the calls that begin or end a use of the target */

DAT_RETURN ia_open(DAT_NAME_PTR name, DAT_COUNT qlen, DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia);
DAT_RETURN ia_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags);
DAT_RETURN open_query(const char *name, va_list arguments);

/* A program expects the name that it opened, not the target's. attr may be null. */
void give_own_name(const DAT_PROVIDER *table, DAT_PROVIDER_ATTR *attr);

/* datx.c and tags.c: Dapple's additions to DAT */

typedef DAT_RETURN extension_call(DAT_HANDLE handle, va_list arguments);

/* Null if the operation has no handle to translate but its first. The second knows only tag matching. */
extension_call *find_datx_call(DAT_EXTENDED_OP operation);
extension_call *find_tag_call(DAT_EXTENDED_OP operation);

/* Leaves any other event as it is. */
void tag_event_to_outer(const DAT_PROVIDER *table, DAT_EVENT *event);

/* proxy.c: translation. A null handle stays null. */

void proxies_watch_forks(void);

static inline const DAT_PROVIDER *table_of(DAT_HANDLE handle)
{
	return DAT_HANDLE_TO_PROVIDER(handle);
}

/* Anything that is no proxy is left for the target to judge. */
DAT_HANDLE inner(DAT_HANDLE handle);

/* Gives the same proxy for the same handle each time, or null if there is no memory for a new one. */
DAT_HANDLE outer(const DAT_PROVIDER *table, DAT_HANDLE handle);

/* For a handle that may be an adapter's, which the program knows by the registry's integer. */
DAT_HANDLE outer_ia(const DAT_PROVIDER *table, DAT_HANDLE handle);

/* An agent is called with a handle, so the target gets one of ours in its place. These translate it where it is. */
DAT_RETURN agent_to_inner(const DAT_PROVIDER *table, DAT_OS_WAIT_PROXY_AGENT *agent);
void agent_to_outer(DAT_OS_WAIT_PROXY_AGENT *agent);

void event_to_outer(const DAT_PROVIDER *table, DAT_EVENT *event);
