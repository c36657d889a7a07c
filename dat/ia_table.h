/* The open adapters, by the integer that is the consumer's handle. Lookups take no lock. */
#pragma once

#include "dat/handle.h"
#include "dat/provider_ref.h"

/* Sets a handle aside, or returns null if all are in use. It is refused until it is published. */
DAT_IA_HANDLE ia_table_reserve(void);
void ia_table_publish(DAT_IA_HANDLE handle, DAT_IA_HANDLE adapter, const struct provider_ref *ref);
void ia_table_remove(DAT_IA_HANDLE handle);

/* Returns the provider's object, or null if the handle is not that of an open adapter. */
DAT_IA_HANDLE ia_table_find(DAT_IA_HANDLE handle);

/* Like ia_table_find, but only one of several closing threads gets the object. The handle still translates until it is
 * removed. */
DAT_IA_HANDLE ia_table_begin_close(DAT_IA_HANDLE handle, struct provider_ref *ref);
void ia_table_cancel_close(DAT_IA_HANDLE handle);

/* For the calls that take a handle of any kind. Returns null if it can be no object. */
static inline DAT_HANDLE object_of(DAT_HANDLE handle)
{
	return is_object(handle) ? handle : ia_table_find(handle);
}
