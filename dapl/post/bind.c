#include "dapl/post/bind.h"

#include "dapl/memory/lmr.h"
#include "dapl/memory/rmr.h"
#include "dapl/object/ia.h"
#include "dapl/post/post.h"
#include "dapl/util/status.h"

#define ATOMIC_RIGHT ((DAT_MEM_PRIV_FLAGS)DAT_IB_MEM_PRIV_REMOTE_ATOMIC)

static DAT_RETURN check_region(const struct rmr *rmr, const struct lmr *lmr, const struct binding *binding)
{
	const DAT_MEM_PRIV_FLAGS writing = DAT_MEM_PRIV_REMOTE_WRITE_FLAG | ATOMIC_RIGHT;

	if (!lmr)
		return bad_handle(DAT_INVALID_HANDLE_LMR);
	if (!range_covers((uintptr_t)lmr->address, lmr->length, binding->address, binding->length))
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

	struct rmr *rmr = rmr_of(rmr_handle);
	struct ep *ep = ep_find(ia, ep_handle);
	struct binding binding = { .owner = rmr_handle, .window = rmr->window, .rights = rights };
	struct lmr *lmr = NULL;
	DAT_RETURN ret = check_bind(rmr, ep, segment, rights, va_type);

	if (ret == DAT_SUCCESS && segment->segment_length) {
		lmr = lmr_find_ready(ia, lmr_handle);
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
	if (ep->state == DAT_EP_STATE_CONNECTED && !ep_is_draining(ep)) /* otherwise the bind is only flushed */
		rmr_note_binding(rmr, lmr, &binding);
	if (rmr_context)
		*rmr_context = binding.key;
	return DAT_SUCCESS;
}
