/* A layout goes as ordinary writes or reads, its pieces. Only the last is signalled, and its event stands for all. */
#include "dapl/post/layout.h"

#include "dapl/event/evd.h"
#include "dapl/event/stx.h"
#include "dapl/layout/layout.h"
#include "dapl/object/ia.h"
#include "dapl/post/context.h"
#include "dapl/post/steps.h"
#include "dapl/util/status.h"

/* An internal result: the device has refused a piece after taking others. */
#define PIECE_IS_REFUSED ((DAT_RETURN)3)

enum {
	MOST_SEGMENTS = 128
};

struct layout_post {
	enum operation operation;
	DAT_DTO_COOKIE cookie;
	DAT_COMPLETION_FLAGS flags;
	struct layout_cursor local, remote;
	uint32_t length;
	uint32_t taken;
	struct handle *evd_handle; /* with CONTEXT_IS_FULL */
};

struct piece {
	DAT_RMR_TRIPLET remote;
	uint32_t segment_count;
	DAT_LMR_TRIPLET segments[MOST_SEGMENTS];
};

/* A read has no more than the device takes in one request, so that no piece is split again. */
static uint32_t most_segments(const struct ep *ep, enum operation operation)
{
	const DAT_EP_ATTR *attr = &ep->config.attr;
	const DAT_COUNT most =
		operation == OPERATION_WRITE
			? attr->max_rdma_write_iov
			: MIN(attr->max_rdma_read_iov, ep->object.ia->info.limits.max_iov_segments_per_rdma_read);

	return (uint32_t)MIN(most, MOST_SEGMENTS);
}

/* Takes up to that many bytes into the piece's segments, and returns how many. Neighbours are joined. */
static uint32_t add_segments(struct piece *piece, struct layout_cursor *from, uint32_t most_bytes, uint32_t most_count)
{
	struct layout_cursor local = *from;
	DAT_LMR_TRIPLET *next = piece->segments + piece->segment_count;
	uint32_t left = most_bytes;

	if (!piece->segment_count) {
		const struct column column = layout_take_column(&local, left, most_count);

		for (uint64_t address = column.address; next < piece->segments + column.count; address += column.stride)
			*next++ = (DAT_LMR_TRIPLET){ address, column.length, local.run->key };
		left -= column.count * column.length;
	}
	while (left) {
		const uint32_t size = (uint32_t)MIN(local.left, left);

		if (next != piece->segments &&
		    unlikely(next[-1].virtual_address + next[-1].segment_length == local.address) &&
		    next[-1].lmr_context == local.run->key)
			next[-1].segment_length += size;
		else if (next != piece->segments + most_count)
			*next++ = (DAT_LMR_TRIPLET){ local.address, size, local.run->key };
		else
			break;
		layout_advance(&local, size);
		left -= size;
	}
	piece->segment_count = (uint32_t)(next - piece->segments);
	*from = local;
	return most_bytes - left;
}

static void cut_piece(struct layout_post *post, struct piece *piece, uint32_t most_bytes, uint32_t most_count)
{
	struct layout_cursor *remote = &post->remote;
	DAT_RMR_TRIPLET *range = &piece->remote;
	uint32_t wanted, size;

	*range = (DAT_RMR_TRIPLET){ .virtual_address = remote->address, .rmr_context = remote->run->key };
	piece->segment_count = 0;
	do {
		wanted = (uint32_t)MIN(remote->left, most_bytes - range->segment_length);
		size = add_segments(piece, &post->local, wanted, most_count);
		layout_advance(remote, size);
		range->segment_length += size;
	} while (size == wanted && range->segment_length < most_bytes &&
		 remote->address == range->virtual_address + range->segment_length &&
		 remote->run->key == range->rmr_context);
}

/* Takes a place for a piece that will follow that many uncommitted ones. */
static bool take_place(const struct work_queue *queue, uint32_t uncommitted)
{
	return work_queue_slots_in_use(queue) + uncommitted < (queue->limit | queue->shared_limit) &&
	       (!queue->stx || stx_take(queue->stx, 1));
}

static DAT_RETURN post_piece(struct ep *ep, const struct layout_post *post, const struct piece *piece, bool is_last)
{
	struct work_queue *queue = &ep->requests;
	struct slot *slot = &queue->slots[queue->head & queue->mask];
	const bool is_whole = post->taken + piece->remote.segment_length == post->length;
	const bool is_suppressed = is_whole && (post->flags & DAT_COMPLETION_SUPPRESS_FLAG);
	/* A short write without a fence is copied at once, before the reads ahead of it have brought its bytes. */
	const bool keeps_fence = !post->taken || post->operation == OPERATION_WRITE;
	const struct work work = {
		.operation = post->operation,
		.flags = (keeps_fence ? post->flags & DAT_COMPLETION_BARRIER_FENCE_FLAG : 0) |
			 (!is_last || (is_suppressed && !queue->stx) ? DAT_COMPLETION_SUPPRESS_FLAG : 0),
		.segments = piece->segments,
		.segment_count = piece->segment_count,
		.remote = &piece->remote,
	};

	slot->drops_success = is_suppressed;
	return ep_post_piece(ep, &work, is_last ? post->operation : OPERATION_PIECE, is_last ? post->taken : 0,
			     post->cookie);
}

/* Under the request queue's lock, when that is open. */
static DAT_RETURN post_pieces(struct ep *ep, struct layout_post *post)
{
	const struct work_queue *queue = &ep->requests;
	const uint32_t most_count = most_segments(ep, post->operation);
	const uint32_t most_bytes = ep->object.ia->info.limits.max_rdma_size;
	struct piece piece;

	post->evd_handle = queue->evd->object.handle;
	if (!take_place(queue, 0))
		return queue->stx ? CONTEXT_IS_FULL : out_of(DAT_RESOURCE_MEMORY);
	for (bool is_last = false; !is_last; post->taken += piece.remote.segment_length) {
		cut_piece(post, &piece, MIN(post->length - post->taken, most_bytes), most_count);
		is_last = post->taken + piece.remote.segment_length == post->length || !take_place(queue, 1);

		const DAT_RETURN ret = post_piece(ep, post, &piece, is_last);

		if (unlikely(ret != DAT_SUCCESS)) {
			if (queue->stx)
				stx_give_back(queue->stx, is_last ? 1 : 2);
			return post->taken ? PIECE_IS_REFUSED : ret;
		}
	}
	return DAT_SUCCESS;
}

static HOT_PATH OUT_OF_LINE DAT_RETURN post_if_open(struct handle *handle, struct layout_post *post)
{
	DAT_RETURN ret = bad_handle(DAT_INVALID_HANDLE_EP);

	lock_acquire(&handle->lock);
	if (likely(handle->type == OBJECT_EP)) {
		struct ep *ep = ep_of(handle);

		ret = ep->requests.limit | ep->requests.shared_limit ? post_pieces(ep, post) : QUEUE_IS_CLOSED;
	}
	lock_release(&handle->lock);
	return ret;
}

/* On an endpoint whose connection has ended, an empty request stands for the whole, and is flushed. */
static DAT_RETURN post_empty(struct ep *ep, struct layout_post *post)
{
	post->taken = post->length;
	return ep_post_under_mutex(ep, &(struct work){ .operation = post->operation }, post->cookie);
}

static COLD DAT_RETURN post_on_closed_queue(struct handle *handle, struct layout_post *post)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);

	struct ep *ep = ep_of(handle);

	if (ep_has_datagrams(ep))
		return bad_argument(1);
	/* It may have opened meanwhile. */
	return ep->requests.limit | ep->requests.shared_limit ? post_if_open(handle, post) : post_empty(ep, post);
}

/* The pieces that the device has taken have no last one, so only the end of the connection can give their event. */
static COLD DAT_RETURN break_connection(struct handle *handle, struct layout_post *post)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);

	struct ep *ep = ep_of(handle);
	struct work_queue *queue = &ep->requests;

	if (ep_allows(ep, EP_END))
		ep_begin_ending(ep, DAT_CONNECTION_EVENT_BROKEN, NULL);
	evd_lock(queue->evd);
	evd_note_failed_piece(queue, queue->head, DAT_DTO_ERR_LOCAL_EP);
	evd_unlock(queue->evd);
	/* Another thread may have taken the place, or disconnected. The event is then only a little early. */
	if (post_empty(ep, post) != DAT_SUCCESS) {
		const struct slot last = {
			.cookie = post->cookie, .queue = queue, .sequence = queue->head, .operation = post->operation
		};

		evd_lock(queue->evd);
		evd_post_flushed(queue->evd, &last);
		evd_unlock(queue->evd);
	}
	ep_check_drains(ia);
	return DAT_SUCCESS;
}

static DAT_RETURN post_layout(struct handle *handle, struct layout_post *post)
{
	DAT_RETURN ret = post_if_open(handle, post);

	if (unlikely(ret == CONTEXT_IS_FULL)) {
		context_reclaim_places(post->evd_handle);
		ret = post_if_open(handle, post);
	}
	if (unlikely(ret == QUEUE_IS_CLOSED))
		ret = post_on_closed_queue(handle, post);
	if (unlikely(ret == PIECE_IS_REFUSED))
		ret = break_connection(handle, post);
	return ret == CONTEXT_IS_FULL ? out_of(DAT_RESOURCE_MEMORY) : ret;
}

DAT_RETURN ep_post_layout(DAT_EP_HANDLE ep_handle, enum operation operation, va_list arguments)
{
	const DATX_LAYOUT *given_local = va_arg(arguments, const DATX_LAYOUT *);
	const DATX_LAYOUT *given_remote = va_arg(arguments, const DATX_LAYOUT *);
	DAT_SEG_LENGTH *length = va_arg(arguments, DAT_SEG_LENGTH *);
	const DAT_DTO_COOKIE cookie = va_arg(arguments, DAT_DTO_COOKIE);
	const DAT_COMPLETION_FLAGS flags = va_arg(arguments, DAT_COMPLETION_FLAGS);
	struct layout local, remote;
	DAT_RETURN ret = layout_check(given_local, 2, &local);

	if (ret == DAT_SUCCESS)
		ret = layout_check(given_remote, 3, &remote);
	if (ret != DAT_SUCCESS)
		return ret;
	if (!length || !*length)
		return bad_argument(4);
	if (*length > MIN(local.size, remote.size) || *length > MOST_LAYOUT_BYTES)
		return failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);

	struct layout_post post = {
		.operation = operation,
		.cookie = cookie,
		.flags = flags,
		.local = layout_seek(&local, 0),
		.remote = layout_seek(&remote, 0),
		.length = *length,
	};

	ret = post_layout(ep_handle, &post);
	if (ret == DAT_SUCCESS)
		*length = post.taken;
	return ret;
}
