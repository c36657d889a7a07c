/* Tagged receives, and the messages that they take. */
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>

#include "dapl/tag/tag.h"
#include "dapl/util/status.h"

static DATX_TAG_INFO info_of(const struct tag_ep *source, const struct tag_header *header)
{
	return (DATX_TAG_INFO){ .source = source->handle, .tag = header->tag, .length = header->source.length };
}

static void finish(struct tagq *tagq, struct receive *receive, DAT_DTO_COMPLETION_STATUS status, DATX_TAG_INFO info)
{
	const uint32_t room = receive->buffer.segment_length;
	const bool has_data = status == DAT_DTO_SUCCESS;

	tagq_post_event(tagq, DATX_TAG_RECV_EVENT, receive->cookie,
			has_data && unlikely(info.length > room) ? DAT_DTO_ERR_LOCAL_LENGTH : status,
			has_data ? MIN(info.length, room) : 0, info);
	list_append(tagq->spare_receives.next, &receive->order); /* at the front, while it is still in the cache */
}

static void finish_unmatched(struct tagq *tagq, struct receive *receive, DAT_DTO_COMPLETION_STATUS status)
{
	const struct tag_ep *source = receive->pattern.source;

	finish(tagq, receive, status,
	       (DATX_TAG_INFO){ .source = source ? source->handle : DAT_HANDLE_NULL, .tag = receive->pattern.tag });
}

void receive_abandon(struct tagq *tagq, struct receive *receive, DAT_DTO_COMPLETION_STATUS status)
{
	matcher_remove_receive(&tagq->matcher, receive);
	finish_unmatched(tagq, receive, status);
}

static void copy_in(struct tag_ep *source, struct receive *receive, const struct tag_header *header,
		    const uint8_t *payload)
{
	const uint32_t size = MIN(header->source.length, receive->buffer.segment_length);

	if (size)
		memcpy((void *)(uintptr_t)receive->buffer.virtual_address, payload, size);
	source->owed.budget += eager_cost(header->source.length);
	source->tagq->matcher.stats->matched++;
	finish(source->tagq, receive, DAT_DTO_SUCCESS, info_of(source, header));
}

static void move_to(struct list *list, struct message *message)
{
	list_remove(&message->of_source);
	list_append(list, &message->of_source);
}

void receive_finish_read(struct message *message, DAT_DTO_COMPLETION_STATUS status)
{
	struct tag_ep *source = message->source;

	finish(source->tagq, message->receive, status, info_of(source, &message->header));
	move_to(&source->to_answer, message);
}

static void drop(struct message *message)
{
	list_remove(&message->of_source);
	free(message);
}

/* Neither is in the matcher. */
static void join(struct message *message, struct receive *receive, const uint8_t *payload)
{
	struct tag_ep *source = message->source;

	if (message->header.kind == TAG_OFFER) {
		source->tagq->matcher.stats->matched++;
		source->answers_begun++;
		message->receive = receive;
		move_to(&source->to_read, message);
		if (!message->header.source.length || !receive->buffer.segment_length)
			receive_finish_read(message, DAT_DTO_SUCCESS);
		return;
	}
	copy_in(source, receive, &message->header, payload);
	if (message->header.kind == TAG_EAGER || source->phase != PHASE_OPEN) {
		drop(message);
		return;
	}
	message->header.source.length = 0;
	source->answers_begun++;
	move_to(&source->to_answer, message);
}

static OUT_OF_LINE bool keep(struct tag_ep *source, const struct tag_header *header, const uint8_t *payload,
			     struct receive *receive)
{
	const uint32_t size = !receive && tag_has_payload(header->kind) ? header->source.length : 0;
	struct matcher *matcher = &source->tagq->matcher;
	struct message *message = malloc(sizeof(*message) + size);

	if (!message)
		return false;
	message->source = source;
	message->header = *header;
	list_append(&source->held, &message->of_source);
	if (receive) {
		matcher_remove_receive(matcher, receive);
		join(message, receive, payload);
		return true;
	}
	memcpy(message->payload, payload, size);
	if (tag_has_payload(header->kind))
		source->budget_held += eager_cost(size);
	matcher_add_message(matcher, message);
	return true;
}

bool receive_take_arrival(struct tag_ep *source, const struct tag_header *header, const uint8_t *payload)
{
	struct matcher *matcher = &source->tagq->matcher;
	struct receive *receive = matcher_find_receive(matcher, source, header->tag);

	if (unlikely(!receive || header->kind != TAG_EAGER))
		return keep(source, header, payload, receive);
	matcher_remove_receive(matcher, receive);
	copy_in(source, receive, header, payload);
	return true;
}

void receive_drop_held(struct tag_ep *source, bool drops_all)
{
	list_for_each_safe(struct message, message, &source->held, of_source) {
		if (drops_all || message->header.kind == TAG_OFFER) {
			matcher_remove_message(&source->tagq->matcher, message);
			drop(message);
		}
	}
}

void receive_flush_source(struct tag_ep *source)
{
	list_while_first(struct message, message, &source->reading, of_source)
		receive_finish_read(message, DAT_DTO_ERR_FLUSHED);
	list_while_first(struct message, message, &source->to_read, of_source)
		receive_finish_read(message, DAT_DTO_ERR_FLUSHED);
	list_for_each_safe(struct message, message, &source->to_answer, of_source)
		drop(message);
	source->answers_begun = 0;
	list_for_each_safe(struct receive, receive, &source->tagq->matcher.receives, order)
		if (receive->pattern.source == source)
			receive_abandon(source->tagq, receive, DAT_DTO_ERR_FLUSHED);
}

/* The calls */

static OUT_OF_LINE void take_held(struct tagq *tagq, struct message *message, struct receive *receive)
{
	struct tag_ep *source = message->source;

	matcher_remove_message(&tagq->matcher, message);
	if (tag_has_payload(message->header.kind))
		source->budget_held -= eager_cost(message->header.source.length);
	join(message, receive, message->payload);
	tag_ep_transmit(source);
}

/* The match is the call's argument at that position. */
static DAT_RETURN read_pattern(const struct tagq *tagq, const DATX_MATCH *match, unsigned int position,
			       struct pattern *pattern)
{
	if (unlikely(!match))
		return bad_argument(position);
	pattern->source = NULL;
	pattern->tag = match->tag;
	pattern->ignore = match->ignore;
	if (!match->source)
		return DAT_SUCCESS;

	const struct handle *handle = match->source;

	if (unlikely(!handle_is_ours(match->source) ||
		     atomic_load_explicit(&handle->guard, memory_order_relaxed) != tagq->evd->object.handle ||
		     handle->type != OBJECT_EP || tag_ep_of(handle->object)->tagq != tagq))
		return bad_handle(DAT_INVALID_HANDLE_EP);
	pattern->source = tag_ep_of(handle->object);
	return DAT_SUCCESS;
}

static DAT_RETURN new_receive(struct tagq *tagq, const DATX_BUFFER *to, DAT_DTO_COOKIE cookie, struct receive **made)
{
	struct receive *receive = list_first(&tagq->spare_receives, struct receive, order);
	DAT_LMR_TRIPLET buffer;
	DAT_RMR_CONTEXT remote_key;
	const DAT_RETURN ret = tagq_check_buffer(tagq, to, false, &buffer, &remote_key);

	if (unlikely(ret != DAT_SUCCESS))
		return ret;
	if (likely(receive))
		list_remove(&receive->order);
	else if (tagq->receives_made < tagq->max_receives)
		receive = &tagq->receives[tagq->receives_made++];
	else
		return out_of(DAT_RESOURCE_MEMORY);
	receive->cookie = cookie;
	receive->lmr = to->length ? to->lmr : DAT_HANDLE_NULL;
	receive->buffer.virtual_address = buffer.virtual_address;
	receive->buffer.segment_length = buffer.segment_length;
	receive->buffer.lmr_context = buffer.lmr_context;
	*made = receive;
	return DAT_SUCCESS;
}

static void post_receive(struct tagq *tagq, struct receive *receive, const struct pattern *pattern)
{
	struct message *message = matcher_find_message(&tagq->matcher, pattern);

	receive->pattern.source = pattern->source;
	receive->pattern.tag = pattern->tag;
	receive->pattern.ignore = pattern->ignore;
	if (message)
		take_held(tagq, message, receive);
	else if (unlikely(pattern->source && pattern->source->phase == PHASE_ENDED))
		finish_unmatched(tagq, receive, DAT_DTO_ERR_FLUSHED);
	else
		matcher_add_receive(&tagq->matcher, receive);
}

static struct tagq *enter(DATX_TAGQ_HANDLE tagq_handle)
{
	return (struct tagq *)tag_enter(tagq_handle, OBJECT_TAGQ);
}

DAT_RETURN tag_receive(DATX_TAGQ_HANDLE tagq_handle, const DATX_BUFFER *to, const DATX_MATCH *match,
		       DAT_DTO_COOKIE cookie)
{
	struct tagq *tagq = enter(tagq_handle);
	struct receive *receive = NULL;
	struct pattern pattern;

	if (unlikely(!tagq))
		return bad_handle(DAT_INVALID_HANDLE1);

	DAT_RETURN ret = read_pattern(tagq, match, 3, &pattern);

	if (likely(ret == DAT_SUCCESS))
		ret = new_receive(tagq, to, cookie, &receive);
	if (likely(receive))
		post_receive(tagq, receive, &pattern);
	evd_unlock(tagq->evd);
	return ret;
}

static DAT_RETURN probe_locked(struct tagq *tagq, const DATX_MATCH *match, bool claims, DATX_TAG_INFO *info)
{
	struct pattern pattern;
	const DAT_RETURN ret = info ? read_pattern(tagq, match, 2, &pattern) : bad_argument(4);

	if (ret != DAT_SUCCESS)
		return ret;
	evd_poll(tagq->evd);

	struct message *message = matcher_find_message(&tagq->matcher, &pattern);

	if (!message)
		return DAT_QUEUE_EMPTY;
	*info = info_of(message->source, &message->header);
	if (claims) {
		matcher_claim(&tagq->matcher, message);
		info->claim = message->sequence;
	}
	return DAT_SUCCESS;
}

DAT_RETURN tag_probe(DATX_TAGQ_HANDLE tagq_handle, const DATX_MATCH *match, bool claims, DATX_TAG_INFO *info)
{
	struct tagq *tagq = enter(tagq_handle);

	if (!tagq)
		return bad_handle(DAT_INVALID_HANDLE1);

	const DAT_RETURN ret = probe_locked(tagq, match, claims, info);
	const bool is_idle = ret == DAT_QUEUE_EMPTY && transport_cq_is_idle(tagq->evd->cq);

	evd_unlock(tagq->evd);
	if (is_idle)
		sched_yield();
	return ret;
}

DAT_RETURN tag_receive_claimed(DATX_TAGQ_HANDLE tagq_handle, const DATX_BUFFER *to, uint64_t claim,
			       DAT_DTO_COOKIE cookie)
{
	struct tagq *tagq = enter(tagq_handle);
	struct receive *receive = NULL;

	if (!tagq)
		return bad_handle(DAT_INVALID_HANDLE1);

	struct message *message = matcher_find_claimed(&tagq->matcher, claim);
	const DAT_RETURN ret = message ? new_receive(tagq, to, cookie, &receive) : bad_argument(3);

	if (receive)
		take_held(tagq, message, receive);
	evd_unlock(tagq->evd);
	return ret;
}

DAT_RETURN tag_cancel(DATX_TAGQ_HANDLE tagq_handle, DAT_DTO_COOKIE cookie)
{
	struct tagq *tagq = enter(tagq_handle);
	DAT_RETURN ret = DAT_QUEUE_EMPTY;

	if (!tagq)
		return bad_handle(DAT_INVALID_HANDLE1);
	list_for_each(struct receive, receive, &tagq->matcher.receives, order) {
		if (receive->cookie.as_64 == cookie.as_64) {
			receive_abandon(tagq, receive, DAT_DTO_ERR_FLUSHED);
			ret = DAT_SUCCESS;
			break;
		}
	}
	evd_unlock(tagq->evd);
	return ret;
}
