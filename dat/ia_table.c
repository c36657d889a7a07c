#include "dat/ia_table.h"

#include "dat/status.h"
#include "dat/util/locks.h"

#include <stdatomic.h>
#include <sys/queue.h>

/* A stale handle is refused until this many others have been closed after it. */
enum {
	REUSE_DELAY = 1024
};

struct slot {
	_Atomic(DAT_IA_HANDLE) adapter; /* Null unless open. */
	atomic_bool closing;
	struct provider_ref ref;
	STAILQ_ENTRY(slot) link;
};

/* At full size from the start, so it never moves under a reader. Pages that are not used cost no memory. */
static struct slot slots[IA_HANDLE_LIMIT];
/* The first slot that was never issued. Slot 0 is the null handle. */
static atomic_size_t slots_end = 1;

static STAILQ_HEAD(, slot) retired = STAILQ_HEAD_INITIALIZER(retired);
static size_t retired_count;

static struct slot *slot_of(DAT_IA_HANDLE handle)
{
	return &slots[(uintptr_t)handle];
}

static DAT_IA_HANDLE handle_of(const struct slot *slot)
{
	return slot ? (DAT_IA_HANDLE)(uintptr_t)(slot - slots) : DAT_HANDLE_NULL;
}

static struct slot *take_slot(void)
{
	if (retired_count <= REUSE_DELAY && slots_end < IA_HANDLE_LIMIT)
		return &slots[slots_end++];
	struct slot *oldest = STAILQ_FIRST(&retired);
	if (oldest) {
		STAILQ_REMOVE_HEAD(&retired, link);
		retired_count--;
	}
	return oldest;
}

DAT_IA_HANDLE ia_table_reserve(void)
{
	lock_tables();
	const struct slot *slot = take_slot();
	unlock_tables();
	return handle_of(slot);
}

void ia_table_publish(DAT_IA_HANDLE handle, DAT_IA_HANDLE adapter, const struct provider_ref *ref)
{
	struct slot *slot = slot_of(handle);
	lock_tables();
	slot->ref = *ref;
	slot->closing = false;
	slot->adapter = adapter;
	unlock_tables();
}

void ia_table_remove(DAT_IA_HANDLE handle)
{
	struct slot *slot = slot_of(handle);
	lock_tables();
	slot->adapter = DAT_HANDLE_NULL;
	STAILQ_INSERT_TAIL(&retired, slot, link);
	retired_count++;
	unlock_tables();
}

DAT_IA_HANDLE ia_table_find(DAT_IA_HANDLE handle)
{
	return is_object(handle) ? DAT_HANDLE_NULL : slot_of(handle)->adapter;
}

DAT_IA_HANDLE ia_table_begin_close(DAT_IA_HANDLE handle, struct provider_ref *ref)
{
	lock_tables();
	DAT_IA_HANDLE adapter = ia_table_find(handle);
	bool is_first = adapter && !atomic_exchange(&slot_of(handle)->closing, true);
	if (is_first)
		*ref = slot_of(handle)->ref;
	unlock_tables();
	return is_first ? adapter : DAT_HANDLE_NULL;
}

void ia_table_cancel_close(DAT_IA_HANDLE handle)
{
	slot_of(handle)->closing = false;
}

static DAT_IA_HANDLE find_handle(DAT_IA_HANDLE adapter)
{
	const struct slot *match = NULL;
	for (const struct slot *slot = slots, *end = slots + slots_end; slot < end; slot++) {
		if (slot->adapter != adapter)
			continue;
		match = slot;
		/* A closing slot's object may be freed already, and its address given to a newer adapter. */
		if (!slot->closing)
			break;
	}
	return handle_of(match);
}

DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *counterpart)
{
	if (!counterpart)
		return invalid_parameter(DAT_INVALID_ARG2);
	DAT_IA_HANDLE found = is_object(handle) ? find_handle(handle) : ia_table_find(handle);
	if (!found)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	*counterpart = found;
	return DAT_SUCCESS;
}
