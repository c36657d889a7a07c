#include "dapl/object/object.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "dapl/object/ia.h"
#include "dapl/util/log.h"

#define LIMITED(counter, attribute)                                                                                    \
	{                                                                                                              \
		DCNT_IA_##counter##_CREATE, DCNT_IA_##counter##_FREE, #attribute, offsetof(DAT_IA_ATTR, attribute)     \
	}

/* All zero for the types of object that are neither counted nor limited. */
static const struct accounting {
	DAT_IA_COUNTERS made;
	DAT_IA_COUNTERS freed;
	const char *limit_name;
	size_t limit_offset;
} accounts[OBJECT_TYPE_COUNT] = {
	[OBJECT_PZ] = LIMITED(PZ, max_pzs),
	[OBJECT_LMR] = LIMITED(LMR, max_lmrs),
	[OBJECT_RMR] = LIMITED(RMR, max_rmrs),
	[OBJECT_EVD] = LIMITED(EVD, max_evds),
	[OBJECT_EP] = LIMITED(EP, max_eps),
	[OBJECT_SRQ] = LIMITED(SRQ, max_srqs),
	[OBJECT_PSP] = { .made = DCNT_IA_PSP_CREATE, .freed = DCNT_IA_PSP_FREE },
	[OBJECT_RSP] = { .made = DCNT_IA_RSP_CREATE, .freed = DCNT_IA_RSP_FREE },
};

static const enum record_kind record_kinds[OBJECT_TYPE_COUNT] = {
	[OBJECT_EP] = RECORD_EP,   [OBJECT_EVD] = RECORD_EVD, [OBJECT_CR] = RECORD_CR,	 [OBJECT_TAGQ] = RECORD_TAGQ,
	[OBJECT_KEY] = RECORD_KEY, [OBJECT_SEP] = RECORD_SEP, [OBJECT_STX] = RECORD_STX,
};

static bool is_first_time(const char *attribute)
{
	static const char *_Atomic named[32];

	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		const char *found = NULL;

		if (atomic_compare_exchange_strong(&named[i], &found, attribute) || found == attribute)
			return !found;
	}
	return false;
}

bool within_limit(const char *attribute, int64_t asked, int64_t limit)
{
	if (asked > limit && is_first_time(attribute))
		log_message(LOG_ERRORS, "%s: %" PRId64 " was asked for, and the adapter's limit is %" PRId64, attribute,
			    asked, limit);
	return asked >= 0 && asked <= limit;
}

static bool has_room_for(const struct ia *ia, enum object_type type)
{
	const struct accounting *account = &accounts[type];

	return !account->limit_name ||
	       within_limit(account->limit_name, (int64_t)ia->object_counts[type] + 1,
			    *(const DAT_COUNT *)((const char *)&ia->info.limits + account->limit_offset));
}

struct object *object_new(struct ia *ia, enum object_type type, size_t size, void (*destroy)(struct object *object))
{
	errno = 0; /* so that only a failed allocation is explained as one */

	struct object *object = has_room_for(ia, type) ? calloc(1, size) : NULL;

	if (!object)
		return NULL;
	object->ia = ia;
	object->type = type;
	object->destroy = destroy;
	object->record = record_kinds[type] ? stats_add(&ia->stats, record_kinds[type]) : NULL;
	object->handle = object->record || !record_kinds[type] ? handle_new(ia->handle->calls, type, object, ia) : NULL;
	if (!object->handle) {
		stats_remove(&ia->stats, object->record);
		free(object);
		return NULL;
	}
	list_append(&ia->objects[type], &object->link);
	ia->object_counts[type]++;
	if (accounts[type].freed)
		ia->counters[accounts[type].made]++;
	return object;
}

void object_free(struct object *object)
{
	object->ia->object_counts[object->type]--;
	if (accounts[object->type].freed)
		object->ia->counters[accounts[object->type].freed]++;
	handle_revoke(object->handle, object->type);
	handle_recycle(object->handle);
	stats_remove(&object->ia->stats, object->record);
	list_remove(&object->link);
	free(object);
}

struct object *object_find(const struct ia *ia, DAT_HANDLE value, enum object_type type)
{
	struct handle *handle = value;

	if (!handle_is_ours(value))
		return NULL;
	lock_acquire(&handle->lock);
	struct object *object = handle->type == type && handle->ia == ia ? handle->object : NULL;
	lock_release(&handle->lock);
	return object;
}
