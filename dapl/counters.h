/*
 * An adapter always counts its objects and connections. Endpoints and EVDs count only while asked to, and then leave
 * their fast paths for slower ones that do: so the counters cost nothing while they are off.
 */
#pragma once

#include "dapl/transport.h"

/* Under the adapter's mutex. */
void counters_note_post(struct ep *ep, const struct work *work);
/* Under the EVD's lock. */
void counters_note_receive(struct ep *ep, const struct completion *completion);

DAT_RETURN counters_query(DAT_HANDLE handle, int counter, DAT_UINT64 *values, bool reset);
DAT_RETURN counters_print(DAT_HANDLE handle, int counter, bool reset);
DAT_RETURN counters_switch(DAT_IA_HANDLE ia_handle, DAT_IA_COUNTER_TYPE type, bool on);
