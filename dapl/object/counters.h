/*
 * An adapter always counts its objects and connections. Endpoints and EVDs count only while asked to, and then leave
 * their fast paths for slower ones that do: so the counters cost nothing while they are off.
 */
#pragma once

#include "dapl/provider/transport.h"

/* Under the adapter's mutex. */
void counters_note_post(_Atomic uint64_t counters[DCNT_EP_ALL_COUNTERS], const struct work *work);
/* Under the EVD's lock. */
void counters_note_receive(_Atomic uint64_t counters[DCNT_EP_ALL_COUNTERS], enum operation operation,
			   const struct completion *completion);
