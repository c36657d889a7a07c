#include "dapl/memory/folded_key.h"

#include <stdlib.h>

#include "dapl/layout/layout.h"
#include "dapl/memory/lmr.h"
#include "dapl/memory/pz.h"
#include "dapl/memory/rmr.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

struct folded_key {
	struct object object;
	struct region *fold;
	struct layout layout;
	struct lmr **regions; /* of each run, as far as they have been found. They keep the zone in use too. */
	DATX_RUN runs[];
};

static void destroy(struct object *object)
{
	struct folded_key *key = (struct folded_key *)object;

	if (key->fold)
		transport_deregister(key->fold);
	for (uint32_t i = 0; key->regions && i < key->layout.shape.run_count && key->regions[i]; i++)
		key->regions[i]->windows--;
	free(key->regions);
	object_free(object);
}

/* Keeps each run's region from being freed, and finds the rights that all share. False if a run lies in none. */
static bool hold_regions(struct folded_key *key, const struct pz *pz, DAT_MEM_PRIV_FLAGS *rights)
{
	const DATX_LAYOUT *shape = &key->layout.shape;
	struct lmr *lmr = NULL;

	*rights = DAT_MEM_PRIV_REMOTE_READ_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG;
	for (uint32_t i = 0; i < shape->run_count; i++) {
		const DATX_RUN *run = &shape->runs[i];

		if (!lmr || lmr->keys.remote != run->key)
			lmr = lmr_find_by_remote_key(pz->object.ia, run->key);
		if (!lmr || lmr->pz != pz ||
		    !range_covers((uintptr_t)lmr->address, lmr->length, run->address, run_extent(run, shape->repeat)))
			return false;
		key->regions[i] = lmr;
		lmr->windows++;
		*rights &= lmr->rights;
	}
	return true;
}

static DAT_RETURN fold(struct folded_key *key, const struct pz *pz, const struct layout *layout,
		       DAT_RMR_CONTEXT *context)
{
	const DATX_LAYOUT *shape = &layout->shape;
	DAT_MEM_PRIV_FLAGS rights;

	key->layout = *layout;
	key->layout.shape.runs = memcpy(key->runs, shape->runs, shape->run_count * sizeof(DATX_RUN));
	key->object.record->key = (struct key_stats){ layout->size, shape->run_count, shape->repeat };
	key->regions = calloc(shape->run_count, sizeof(struct lmr *));
	if (!key->regions)
		return out_of_memory();
	if (!hold_regions(key, pz, &rights))
		return failure(DAT_PROTECTION_VIOLATION, DAT_NO_SUBTYPE);
	return transport_fold(pz->domain, &key->layout, rights, &key->fold, context);
}

DAT_RETURN folded_key_create(DAT_PZ_HANDLE pz_handle, va_list arguments)
{
	const DATX_LAYOUT *exposed = va_arg(arguments, const DATX_LAYOUT *);
	DATX_KEY_HANDLE *key_handle = va_arg(arguments, DATX_KEY_HANDLE *);
	DAT_RMR_TRIPLET *triplet = va_arg(arguments, DAT_RMR_TRIPLET *);
	ADAPTER_LOCKED struct ia *ia = ia_enter(pz_handle, OBJECT_PZ);
	struct layout layout;
	DAT_RMR_CONTEXT context = 0;

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_PZ);

	DAT_RETURN ret = ia->info.folds_keys ? layout_check(exposed, 2, &layout) : not_supported();

	if (ret != DAT_SUCCESS)
		return ret;
	if (!key_handle || !triplet)
		return bad_argument(key_handle ? 4 : 3);
	if (!layout.size || layout.size > MOST_LAYOUT_BYTES)
		return failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);

	struct folded_key *key = (struct folded_key *)object_new(
		ia, OBJECT_KEY, sizeof(*key) + layout.shape.run_count * sizeof(DATX_RUN), destroy);

	if (!key)
		return out_of_memory();
	ret = fold(key, pz_of(pz_handle), &layout, &context);
	if (ret != DAT_SUCCESS) {
		destroy(&key->object);
		return ret;
	}
	*key_handle = key->object.handle;
	*triplet = (DAT_RMR_TRIPLET){ .segment_length = (DAT_SEG_LENGTH)layout.size, .rmr_context = context };
	return DAT_SUCCESS;
}

DAT_RETURN folded_key_free(DATX_KEY_HANDLE key_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(key_handle, OBJECT_KEY);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE1);
	destroy(object_of(key_handle));
	return DAT_SUCCESS;
}
