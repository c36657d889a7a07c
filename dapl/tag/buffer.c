/* The library copies into tagged receives itself, so it checks their buffers as a device would check keys. */
#include "dapl/memory/lmr.h"
#include "dapl/object/ia.h"
#include "dapl/tag/tag.h"
#include "dapl/util/status.h"

static struct known_region *entry_for(struct tagq *tagq, DAT_LMR_HANDLE lmr)
{
	return &tagq->regions[(uintptr_t)lmr / sizeof(struct handle) % KNOWN_REGIONS];
}

/* Once dat_lmr_free has returned, nothing may change the region's memory. Under the adapter's mutex. */
static void forget(const struct lmr *lmr)
{
	list_for_each(struct tagq, tagq, &lmr->object.ia->objects[OBJECT_TAGQ], object.link) {
		evd_lock(tagq->evd);
		entry_for(tagq, lmr->object.handle)->lmr = NULL;
		list_for_each_safe(struct receive, receive, &tagq->matcher.receives, order)
			if (receive->lmr == lmr->object.handle)
				receive_abandon(tagq, receive, DAT_DTO_ERR_LOCAL_PROTECTION);
		evd_unlock(tagq->evd);
	}
}

static COLD DAT_RETURN learn(struct tagq *tagq, struct handle *handle, bool is_source)
{
	DAT_RETURN ret = bad_handle(DAT_INVALID_HANDLE_LMR);

	if (!handle_is_ours(handle))
		return ret;
	/* The other lock could be an EVD's, if the handle is of the wrong kind, and we hold one of those. */
	lock_acquire(&handle->receive_lock);

	struct lmr *lmr = handle->type == OBJECT_LMR ? lmr_of(handle) : NULL;

	if (lmr && lmr->pz != tagq->pz) {
		ret = failure(DAT_PROTECTION_VIOLATION, is_source ? DAT_PROTECTION_READ : DAT_PROTECTION_WRITE);
	} else if (lmr) {
		*entry_for(tagq, handle) =
			(struct known_region){ handle, (uintptr_t)lmr->address, lmr->length, lmr->keys, lmr->rights };
		lmr->forget = forget;
		ret = DAT_SUCCESS;
	}
	lock_release(&handle->receive_lock);
	return ret;
}

DAT_RETURN tagq_check_buffer(struct tagq *tagq, const DATX_BUFFER *buffer, bool is_source, DAT_LMR_TRIPLET *segment,
			     DAT_RMR_CONTEXT *remote_key)
{
	if (unlikely(!buffer))
		return bad_argument(2);
	if (!buffer->length) {
		*segment = (DAT_LMR_TRIPLET){ 0 };
		*remote_key = 0;
		return DAT_SUCCESS;
	}

	const struct known_region *region = entry_for(tagq, buffer->lmr);
	const DAT_RETURN ret =
		likely(region->lmr == buffer->lmr && region->lmr) ? DAT_SUCCESS : learn(tagq, buffer->lmr, is_source);
	const DAT_MEM_PRIV_FLAGS rights = is_source ? DAT_MEM_PRIV_REMOTE_READ_FLAG : tagq->rights_to_receive;
	const size_t offset = (uintptr_t)buffer->address - region->address;

	if (unlikely(ret != DAT_SUCCESS))
		return ret;
	if (unlikely(buffer->length > tagq->object.ia->info.limits.max_rdma_size))
		return failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
	if (unlikely(offset > region->length || buffer->length > region->length - offset))
		return bad_argument(2);
	if (unlikely((region->rights & rights) != rights))
		return failure(DAT_PRIVILEGES_VIOLATION, is_source ? DAT_PRIVILEGES_RDMA_READ : DAT_PRIVILEGES_WRITE);
	segment->virtual_address = (uintptr_t)buffer->address;
	segment->segment_length = buffer->length;
	segment->lmr_context = region->keys.local;
	*remote_key = region->keys.remote;
	return DAT_SUCCESS;
}
