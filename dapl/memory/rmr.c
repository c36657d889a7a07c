#include "dapl/memory/rmr.h"

#include "dapl/memory/lmr.h"
#include "dapl/memory/pz.h"
#include "dapl/object/ia.h"
#include "dapl/util/status.h"

static int by_key(const void *left, const void *right)
{
	return COMPARE(((const struct rmr *)left)->key, ((const struct rmr *)right)->key);
}

static void forget_binding(struct window_index *index, struct rmr *rmr)
{
	if (!rmr->lmr)
		return;
	tree_remove(&index->by_key, rmr, by_key);
	rmr->lmr->windows--;
	rmr->lmr = NULL;
	rmr->segment = (DAT_LMR_TRIPLET){ 0 };
	rmr->rights = DAT_MEM_PRIV_NONE_FLAG;
}

void rmr_note_binding(struct rmr *rmr, struct lmr *lmr, const struct binding *binding)
{
	struct window_index *index = &rmr->object.ia->windows;

	lock_acquire(&index->lock);
	forget_binding(index, rmr);
	rmr->key = binding->key;
	if (lmr) {
		rmr->lmr = lmr;
		rmr->segment = (DAT_LMR_TRIPLET){ binding->address, binding->length, lmr->keys.local };
		rmr->rights = binding->rights;
		lmr->windows++;
		/* Without memory for this it still serves peers, and holds its region until it is moved or freed. */
		tree_add(&index->by_key, rmr, by_key);
	}
	lock_release(&index->lock);
}

void rmr_note_invalidation(struct ia *ia, DAT_RMR_CONTEXT key)
{
	lock_acquire(&ia->windows.lock);
	struct rmr *rmr = tree_find(&ia->windows.by_key, &(struct rmr){ .key = key }, by_key);

	if (rmr)
		forget_binding(&ia->windows, rmr);
	lock_release(&ia->windows.lock);
}

void rmr_unbind_failed(struct ia *ia)
{
	if (!atomic_exchange(&ia->windows.has_failed_binds, false))
		return;
	list_for_each(struct rmr, rmr, &ia->objects[OBJECT_RMR], object.link) {
		const struct slot *failed = atomic_exchange(&rmr->failed_bind, NULL);

		if (!failed || failed != rmr->last_bind)
			continue;
		transport_window_unbind(rmr->window);
		rmr_note_binding(rmr, NULL, &(struct binding){ 0 });
	}
}

const struct slot *rmr_set_last_bind(struct handle *rmr_handle, const struct slot *bind)
{
	return atomic_exchange(&rmr_of(rmr_handle)->last_bind, bind);
}

void rmr_disown_bind(struct handle *rmr_handle, const struct slot *bind)
{
	atomic_compare_exchange_strong(&rmr_of(rmr_handle)->last_bind, &bind, NULL);
}

void rmr_note_failed_bind(struct handle *rmr_handle, const struct slot *bind)
{
	lock_acquire(&rmr_handle->lock);
	struct rmr *rmr = rmr_handle->type == OBJECT_RMR ? rmr_of(rmr_handle) : NULL;

	if (rmr && rmr->last_bind == bind) {
		rmr->failed_bind = bind;
		rmr->object.ia->windows.has_failed_binds = true;
	}
	lock_release(&rmr_handle->lock);
}

bool rmr_translate(struct ia *ia, const DAT_RMR_TRIPLET *remote, DAT_LMR_TRIPLET *local)
{
	*local = (DAT_LMR_TRIPLET){ remote->virtual_address, remote->segment_length, 0 };
	lock_acquire(&ia->windows.lock);
	const struct rmr *rmr = tree_find(&ia->windows.by_key, &(struct rmr){ .key = remote->rmr_context }, by_key);
	const bool fits = rmr && (rmr->rights & DAT_MEM_PRIV_REMOTE_WRITE_FLAG) &&
			  range_covers(rmr->segment.virtual_address, rmr->segment.segment_length,
				       local->virtual_address, local->segment_length);

	if (fits)
		local->lmr_context = rmr->segment.lmr_context;
	lock_release(&ia->windows.lock);

	const struct lmr *lmr = rmr ? NULL : lmr_find_by_remote_key(ia, remote->rmr_context);

	if (lmr)
		local->lmr_context = lmr->keys.local;
	return fits || lmr;
}

static void rmr_destroy(struct object *object)
{
	struct rmr *rmr = (struct rmr *)object;

	handle_revoke(object->handle, OBJECT_RMR);
	transport_window_destroy(rmr->window);
	rmr_note_binding(rmr, NULL, &(struct binding){ 0 });
	rmr->pz->users--;
	object_free(object);
}

static DAT_RETURN create(DAT_PZ_HANDLE pz_handle, DAT_RMR_SCOPE scope, DAT_RMR_HANDLE *rmr_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(pz_handle, OBJECT_PZ);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_PZ);
	if (!(scope == DAT_RMR_SCOPE_EP ? ia->info.has_connection_windows : ia->info.has_zone_windows))
		return not_supported();
	if (!rmr_handle)
		return bad_argument(2);

	struct rmr *rmr = (struct rmr *)object_new(ia, OBJECT_RMR, sizeof(*rmr), rmr_destroy);

	if (!rmr)
		return out_of(DAT_RESOURCE_MEMORY_REGION);
	rmr->pz = pz_of(pz_handle);
	rmr->scope = scope;

	const DAT_RETURN ret = transport_window_create(rmr->pz->domain, scope == DAT_RMR_SCOPE_EP, &rmr->window);

	if (ret != DAT_SUCCESS) {
		object_free(&rmr->object);
		return ret;
	}
	rmr->pz->users++;
	*rmr_handle = rmr->object.handle;
	return DAT_SUCCESS;
}

DAT_RETURN rmr_create(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle)
{
	return create(pz_handle, DAT_RMR_SCOPE_PZ, rmr_handle);
}

DAT_RETURN rmr_create_for_ep(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle)
{
	return create(pz_handle, DAT_RMR_SCOPE_EP, rmr_handle);
}

DAT_RETURN rmr_query(DAT_RMR_HANDLE rmr_handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(rmr_handle, OBJECT_RMR);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_RMR);

	if (ret != DAT_SUCCESS)
		return ret;

	const struct rmr *rmr = rmr_of(rmr_handle);

	rmr_unbind_failed(ia);
	param->ia_handle = ia_consumer_handle(ia);
	param->pz_handle = rmr->pz->object.handle;
	param->rmr_scope = rmr->scope;
	param->va_type = DAT_VA_TYPE_VA;
	lock_acquire(&ia->windows.lock);
	param->lmr_triplet = rmr->segment;
	param->mem_priv = rmr->rights;
	param->rmr_context = rmr->key;
	lock_release(&ia->windows.lock);
	return DAT_SUCCESS;
}

DAT_RETURN rmr_free(DAT_RMR_HANDLE rmr_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(rmr_handle, OBJECT_RMR);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_RMR);
	rmr_destroy(object_of(rmr_handle));
	return DAT_SUCCESS;
}
