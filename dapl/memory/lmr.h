/* Local memory regions. */
#pragma once

#include "dapl/object/object.h"
#include "dapl/provider/transport.h"

struct lmr {
	struct object object;
	struct pz *pz;
	struct region *region;
	struct region_keys keys;
	void *address;
	size_t length;
	DAT_MEM_PRIV_FLAGS rights;
	bool is_changing; /* it is being made or freed, outside the adapter's mutex */
	/* Set under a lock of the handle by whoever keeps facts of the region. Called once no call can find it. */
	void (*forget)(const struct lmr *lmr);
	atomic_uint windows; /* that are bound to it, and runs of folded keys that lie in it */

	/* As the consumer gave them. */
	DAT_MEM_TYPE type;
	DAT_REGION_DESCRIPTION description;
	char shared_name[DAT_LMR_COOKIE_SIZE];
};

static inline struct lmr *lmr_of(DAT_HANDLE checked)
{
	return (struct lmr *)object_of(checked);
}

static inline struct lmr *lmr_find(const struct ia *ia, DAT_HANDLE value)
{
	return (struct lmr *)object_find(ia, value, OBJECT_LMR);
}

/* Under the adapter's mutex. */
struct lmr *lmr_find_ready(const struct ia *ia, DAT_LMR_HANDLE value);
struct lmr *lmr_find_by_remote_key(const struct ia *ia, DAT_RMR_CONTEXT key);

DAT_RETURN lmr_create(DAT_IA_HANDLE ia_handle, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION description, DAT_VLEN length,
		      DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE va_type,
		      DAT_LMR_HANDLE *lmr_handle, DAT_LMR_CONTEXT *lmr_context, DAT_RMR_CONTEXT *rmr_context,
		      DAT_VLEN *registered_size, DAT_VADDR *registered_address);
DAT_RETURN lmr_query(DAT_LMR_HANDLE lmr_handle, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param);
DAT_RETURN lmr_free(DAT_LMR_HANDLE lmr_handle);
/* Both dat_lmr_sync_* calls. */
DAT_RETURN lmr_sync(DAT_IA_HANDLE ia_handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN count);
