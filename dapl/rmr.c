#include "dapl/rmr.h"

#include "dapl/ep.h"
#include "dapl/ia.h"
#include "dapl/lmr.h"
#include "dapl/pz.h"
#include "dapl/status.h"

#define ATOMIC_RIGHT ((DAT_MEM_PRIV_FLAGS)DAT_IB_MEM_PRIV_REMOTE_ATOMIC)

struct rmr {
	struct object object;
	struct pz *pz;
	struct window *window;
	DAT_RMR_SCOPE scope;
	/* Slots, which are only compared. One is not used again before its bind has completed. */
	const struct slot *_Atomic last_bind;
	const struct slot *_Atomic failed_bind;

	/* Under the index's lock. */
	DAT_RMR_CONTEXT key;
	struct lmr *lmr; /* null while it is unbound */
	DAT_LMR_TRIPLET segment;
	DAT_MEM_PRIV_FLAGS rights;
};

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

static void note_binding(struct rmr *rmr, struct lmr *lmr, const struct binding *binding)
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
	list_for_each(link, &ia->objects[OBJECT_RMR]) {
		struct rmr *rmr = container_of(link, struct rmr, object.link);
		const struct slot *failed = atomic_exchange(&rmr->failed_bind, NULL);

		if (!failed || failed != rmr->last_bind)
			continue;
		transport_window_unbind(rmr->window);
		note_binding(rmr, NULL, &(struct binding){ 0 });
	}
}

const struct slot *rmr_set_last_bind(struct handle *rmr_handle, const struct slot *bind)
{
	return atomic_exchange(&((struct rmr *)rmr_handle->object)->last_bind, bind);
}

void rmr_disown_bind(const struct slot *bind)
{
	struct rmr *rmr = (struct rmr *)((struct handle *)bind->rmr)->object;

	atomic_compare_exchange_strong(&rmr->last_bind, &bind, NULL);
}

void rmr_note_failed_bind(const struct slot *bind)
{
	struct handle *rmr_handle = bind->rmr;

	lock_acquire(&rmr_handle->lock);
	struct rmr *rmr = rmr_handle->type == OBJECT_RMR ? (struct rmr *)rmr_handle->object : NULL;

	if (rmr && rmr->last_bind == bind) {
		rmr->failed_bind = bind;
		rmr->object.ia->windows.has_failed_binds = true;
	}
	lock_release(&rmr_handle->lock);
}

static bool covers(uint64_t start, uint64_t size, uint64_t address, uint64_t length)
{
	return address - start <= size && length <= size - (address - start);
}

bool rmr_translate(struct ia *ia, const DAT_RMR_TRIPLET *remote, DAT_LMR_TRIPLET *local)
{
	*local = (DAT_LMR_TRIPLET){ remote->virtual_address, remote->segment_length, 0 };
	lock_acquire(&ia->windows.lock);
	const struct rmr *rmr = tree_find(&ia->windows.by_key, &(struct rmr){ .key = remote->rmr_context }, by_key);
	const bool fits = rmr && (rmr->rights & DAT_MEM_PRIV_REMOTE_WRITE_FLAG) &&
			  covers(rmr->segment.virtual_address, rmr->segment.segment_length, local->virtual_address,
				 local->segment_length);

	if (fits)
		local->lmr_context = rmr->segment.lmr_context;
	lock_release(&ia->windows.lock);
	return rmr ? fits : lmr_find_local_key(ia, remote->rmr_context, &local->lmr_context);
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

	struct rmr *rmr = (struct rmr *)object_new(ia, OBJECT_RMR, sizeof(*rmr));

	if (!rmr)
		return out_of(DAT_RESOURCE_MEMORY_REGION);
	rmr->pz = (struct pz *)object_of(pz_handle);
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

	const struct rmr *rmr = (struct rmr *)object_of(rmr_handle);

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

static DAT_RETURN check_region(const struct rmr *rmr, const struct lmr *lmr, const struct binding *binding)
{
	const DAT_MEM_PRIV_FLAGS writing = DAT_MEM_PRIV_REMOTE_WRITE_FLAG | ATOMIC_RIGHT;

	if (!lmr)
		return bad_handle(DAT_INVALID_HANDLE_LMR);
	if (!covers((uintptr_t)lmr->address, lmr->length, binding->address, binding->length))
		return bad_argument(3);
	if (lmr->pz != rmr->pz)
		return failure(DAT_PROTECTION_VIOLATION, DAT_NO_SUBTYPE);
	if ((binding->rights & writing) && !(lmr->rights & (DAT_MEM_PRIV_LOCAL_WRITE_FLAG | writing)))
		return failure(DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_WRITE);
	return DAT_SUCCESS;
}

static DAT_RETURN check_bind(const struct rmr *rmr, const struct ep *ep, const DAT_LMR_TRIPLET *segment,
			     DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE va_type)
{
	if (!segment)
		return bad_argument(3);
	if (rights & ~(DAT_MEM_PRIV_ALL_FLAG | ATOMIC_RIGHT))
		return bad_argument(4);
	if (va_type != DAT_VA_TYPE_VA)
		return va_type == DAT_VA_TYPE_ZB ? not_supported() : bad_argument(5);
	if (!ep)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	return ep->config.pz == rmr->pz ? DAT_SUCCESS : failure(DAT_PROTECTION_VIOLATION, DAT_NO_SUBTYPE);
}

static bool is_still_bound(const struct rmr *rmr, const struct ep *ep)
{
	struct window_index *index = &rmr->object.ia->windows;

	if (rmr->scope == DAT_RMR_SCOPE_EP && ep->receives.evd)
		evd_report_completions(ep->receives.evd); /* an invalidation may be among them */
	lock_acquire(&index->lock);
	const bool is_bound = rmr->lmr != NULL;
	lock_release(&index->lock);
	return is_bound;
}

DAT_RETURN rmr_bind(DAT_RMR_HANDLE rmr_handle, DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET *segment,
		    DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle, DAT_RMR_COOKIE cookie,
		    DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *rmr_context)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(rmr_handle, OBJECT_RMR);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_RMR);

	struct rmr *rmr = (struct rmr *)object_of(rmr_handle);
	struct ep *ep = (struct ep *)object_find(ia, ep_handle, OBJECT_EP);
	struct binding binding = { .owner = rmr_handle, .window = rmr->window, .rights = rights };
	struct lmr *lmr = NULL;
	DAT_RETURN ret = check_bind(rmr, ep, segment, rights, va_type);

	if (ret == DAT_SUCCESS && segment->segment_length) {
		lmr = lmr_find(ia, lmr_handle);
		binding.region = lmr ? lmr->region : NULL;
		binding.address = segment->virtual_address;
		binding.length = segment->segment_length;
		ret = check_region(rmr, lmr, &binding);
	}
	if (ret != DAT_SUCCESS)
		return ret;
	rmr_unbind_failed(ia);
	binding.replaces_another = is_still_bound(rmr, ep);
	binding.takes_two_slots = ia->info.rebinds_in_two_steps && rmr->scope == DAT_RMR_SCOPE_EP &&
				  binding.replaces_another && binding.length;
	ret = ep_post_under_mutex(
		ep, &(struct work){ .operation = OPERATION_BIND, .flags = flags, .binding = &binding }, cookie);
	if (ret != DAT_SUCCESS)
		return ret;
	if (ep->state == DAT_EP_STATE_CONNECTED && !ep_is_draining(ep)) /* or else it is only flushed */
		note_binding(rmr, lmr, &binding);
	if (rmr_context)
		*rmr_context = binding.key;
	return DAT_SUCCESS;
}

void rmr_destroy(struct object *object)
{
	struct rmr *rmr = (struct rmr *)object;

	handle_revoke(object->handle, OBJECT_RMR);
	transport_window_destroy(rmr->window);
	note_binding(rmr, NULL, &(struct binding){ 0 });
	rmr->pz->users--;
	object_free(object);
}

DAT_RETURN rmr_free(DAT_RMR_HANDLE rmr_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(rmr_handle, OBJECT_RMR);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_RMR);
	rmr_destroy(object_of(rmr_handle));
	return DAT_SUCCESS;
}
