#include "dapl/memory/lmr.h"

#include <dat2/dat_ib_extensions.h>

#include "dapl/memory/allocation.h"
#include "dapl/memory/pz.h"
#include "dapl/memory/rmr.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

struct lmr *lmr_find_ready(const struct ia *ia, DAT_LMR_HANDLE value)
{
	struct lmr *lmr = lmr_find(ia, value);

	return lmr && !lmr->is_changing ? lmr : NULL;
}

struct lmr *lmr_find_by_remote_key(const struct ia *ia, DAT_RMR_CONTEXT key)
{
	list_for_each(struct lmr, lmr, &ia->objects[OBJECT_LMR], object.link)
		if (!lmr->is_changing && lmr->keys.remote == key)
			return lmr;
	return NULL;
}

static DAT_RETURN check_region(DAT_MEM_TYPE type, const void *address, DAT_VLEN length, DAT_MEM_PRIV_FLAGS rights,
			       DAT_VA_TYPE va_type)
{
	if (va_type == DAT_VA_TYPE_ZB)
		return not_supported();
	if (type != DAT_MEM_TYPE_VIRTUAL && type != DAT_MEM_TYPE_LMR && type != DAT_MEM_TYPE_SHARED_VIRTUAL)
		return bad_argument(2);
	if (!address)
		return bad_argument(3);
	if (length == 0 || length > UINTPTR_MAX - (uintptr_t)address)
		return bad_argument(4);
	if (rights & ~(unsigned int)(DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC))
		return bad_argument(6);
	return va_type == DAT_VA_TYPE_VA ? DAT_SUCCESS : bad_argument(7);
}

/* The name of shared memory is only stored: each process registers its own mapping. */
static void keep_description(struct lmr *lmr, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION given)
{
	lmr->type = type;
	lmr->description.for_va = given.for_va; /* or the handle, which shares the union */
	if (type != DAT_MEM_TYPE_SHARED_VIRTUAL || !given.for_shared_memory.shared_memory_id)
		return;
	memcpy(lmr->shared_name, given.for_shared_memory.shared_memory_id, sizeof(lmr->shared_name));
	lmr->description.for_shared_memory.shared_memory_id = &lmr->shared_name;
}

static void lmr_destroy(struct object *object)
{
	struct lmr *lmr = (struct lmr *)object;

	handle_revoke(object->handle, OBJECT_LMR);
	if (lmr->forget)
		lmr->forget(lmr);
	if (lmr->region)
		transport_deregister(lmr->region);
	object->ia->stats.header->registered_bytes -= lmr->length;
	lmr->pz->users--;
	object_free(object);
}

DAT_RETURN lmr_create(DAT_IA_HANDLE ia_handle, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION description, DAT_VLEN length,
		      DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE va_type,
		      DAT_LMR_HANDLE *lmr_handle, DAT_LMR_CONTEXT *lmr_context, DAT_RMR_CONTEXT *rmr_context,
		      DAT_VLEN *registered_size, DAT_VADDR *registered_address)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);

	struct pz *pz = pz_find(ia, pz_handle);
	const struct lmr *model = type == DAT_MEM_TYPE_LMR ? lmr_find_ready(ia, description.for_lmr_handle) : NULL;
	void *address = model ? model->address : description.for_va;
	const DAT_VLEN size = model ? model->length : length;
	DAT_RETURN ret = check_region(type, address, size, rights, va_type);

	if (!pz)
		return bad_handle(DAT_INVALID_HANDLE_PZ);
	if (type == DAT_MEM_TYPE_LMR && !model)
		return bad_handle(DAT_INVALID_HANDLE_LMR);
	if (ret != DAT_SUCCESS)
		return ret;
	if (!lmr_handle)
		return bad_argument(8);

	struct lmr *lmr = (struct lmr *)object_new(ia, OBJECT_LMR, sizeof(*lmr), lmr_destroy);

	if (!lmr)
		return out_of_memory();
	lmr->pz = pz;
	lmr->address = address;
	lmr->length = (size_t)size;
	lmr->is_changing = true;
	keep_description(lmr, type, description);
	lmr->rights = rights;
	pz->users++;
	/* Pinning a large region takes seconds, and connections must go on meanwhile. */
	ia_step_out(ia);
	ret = transport_register(pz->domain, lmr->address, lmr->length, rights, &lmr->region, &lmr->keys);
	ia_step_in(ia);
	lmr->is_changing = false;
	if (ret != DAT_SUCCESS) {
		pz->users--;
		object_free(&lmr->object);
		return ret;
	}
	allocation_share(lmr);
	ia->stats.header->registered_bytes += lmr->length;
	*lmr_handle = lmr->object.handle;
	if (lmr_context)
		*lmr_context = lmr->keys.local;
	if (rmr_context)
		*rmr_context = lmr->keys.remote;
	if (registered_size)
		*registered_size = size;
	if (registered_address)
		*registered_address = (uintptr_t)lmr->address;
	return DAT_SUCCESS;
}

DAT_RETURN lmr_query(DAT_LMR_HANDLE lmr_handle, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(lmr_handle, OBJECT_LMR);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_LMR);

	if (ret != DAT_SUCCESS)
		return ret;

	const struct lmr *lmr = lmr_of(lmr_handle);

	*param = (DAT_LMR_PARAM){
		.ia_handle = ia_consumer_handle(ia),
		.mem_type = lmr->type,
		.region_desc = lmr->description,
		.length = lmr->length,
		.pz_handle = lmr->pz->object.handle,
		.mem_priv = lmr->rights,
		.va_type = DAT_VA_TYPE_VA,
		.lmr_context = lmr->keys.local,
		.rmr_context = lmr->keys.remote,
		.registered_size = lmr->length,
		.registered_address = (uintptr_t)lmr->address,
	};
	return DAT_SUCCESS;
}

DAT_RETURN lmr_free(DAT_LMR_HANDLE lmr_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(lmr_handle, OBJECT_LMR);
	struct lmr *lmr = ia ? lmr_find_ready(ia, lmr_handle) : NULL;

	if (!lmr)
		return bad_handle(DAT_INVALID_HANDLE_LMR);
	rmr_unbind_failed(ia);
	if (lmr->windows)
		return bad_state(DAT_INVALID_STATE_LMR_IN_USE);
	lmr->is_changing = true;
	ia_step_out(ia);
	const bool deregistered = transport_unshare(lmr->region) && transport_deregister(lmr->region);
	ia_step_in(ia);
	lmr->is_changing = false;
	if (!deregistered) /* a peer is copying, or the bind that moves a window off the region has not completed */
		return bad_state(DAT_INVALID_STATE_LMR_IN_USE);
	lmr->region = NULL;
	lmr_destroy(&lmr->object);
	return DAT_SUCCESS;
}

/* Linux keeps registered memory coherent with the device, as lmr_sync_req says, so only the checks are left. */
DAT_RETURN lmr_sync(DAT_IA_HANDLE ia_handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN count)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	return count && !segments ? bad_argument(2) : DAT_SUCCESS;
}
