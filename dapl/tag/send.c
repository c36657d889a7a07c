/* Tagged sends, from the call to the event. */
#include "dapl/tag/tag.h"
#include "dapl/util/status.h"

enum {
	SEND_PLACES = MOST_SENDS + 1
};

static void finish(struct tag_ep *tag_ep, struct send *send, DAT_DTO_COMPLETION_STATUS status)
{
	const uint32_t length = send->buffer.segment_length;

	if (!send->is_suppressed || unlikely(status != DAT_DTO_SUCCESS))
		tagq_post_event(tag_ep->tagq, DATX_TAG_SEND_EVENT, send->cookie, status,
				status == DAT_DTO_SUCCESS ? length : 0,
				(DATX_TAG_INFO){ .source = tag_ep->handle, .tag = send->tag, .length = length });
	send->awaited = 0;
	tag_ep->send_count--;
	list_remove(&send->link);
	list_append(tag_ep->spare_sends.next, &send->link); /* at the front, while it is still in the cache */
}

void send_note_progress(struct tag_ep *tag_ep, struct send *send, unsigned int happened)
{
	send->awaited &= (uint8_t)~happened;
	if (happened == AWAITS_DONE)
		send->status = DAT_DTO_SUCCESS;
	if (!send->awaited)
		finish(tag_ep, send, DAT_DTO_SUCCESS);
}

struct send *send_find_answered(const struct tag_ep *tag_ep, const struct tag_header *done)
{
	if (done->word % SEND_PLACES >= tag_ep->sends_made)
		return NULL;

	struct send *send = &tag_ep->sends[done->word % SEND_PLACES];
	const struct tag_source offered = { send->buffer.virtual_address, send->remote_key,
					    send->buffer.segment_length };
	const struct tag_source expected = send->is_offered ? offered : (struct tag_source){ 0 };

	return (send->awaited & AWAITS_DONE) && send->number == done->word && send->tag == done->tag &&
			       memcmp(&done->source, &expected, sizeof(expected)) == 0
		       ? send
		       : NULL;
}

void send_flush_all(struct tag_ep *tag_ep)
{
	list_while_first(struct send, send, &tag_ep->sent, link)
		finish(tag_ep, send, send->status);
	list_while_first(struct send, send, &tag_ep->unsent, link)
		finish(tag_ep, send, send->status);
}

/* The endpoint must have room. */
static struct send *take_spare(struct tag_ep *tag_ep)
{
	struct send *send = list_first(&tag_ep->spare_sends, struct send, link);

	if (likely(send)) {
		list_remove(&send->link);
		send->number += SEND_PLACES;
	} else {
		send = &tag_ep->sends[tag_ep->sends_made];
		send->number = tag_ep->sends_made++;
	}
	tag_ep->send_count++;
	return send;
}

/* A program that suppresses its sends may never poll. */
static bool has_room(struct tag_ep *tag_ep)
{
	if (unlikely(tag_ep->send_count == tag_ep->max_sends))
		evd_poll(tag_ep->tagq->evd);
	return tag_ep->send_count < tag_ep->max_sends;
}

static DAT_RETURN send_locked(struct tag_ep *tag_ep, const DATX_BUFFER *from, uint64_t tag, bool until_matched,
			      DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	DAT_LMR_TRIPLET buffer;
	DAT_RMR_CONTEXT remote_key;
	const DAT_RETURN ret = tagq_check_buffer(tag_ep->tagq, from, true, &buffer, &remote_key);

	if (unlikely(ret != DAT_SUCCESS))
		return ret;
	if (unlikely(flags & ~(DAT_COMPLETION_FLAGS)DAT_COMPLETION_SUPPRESS_FLAG))
		return bad_argument(6);
	if (unlikely(tag_ep->phase == PHASE_UNCONNECTED))
		return bad_state(DAT_INVALID_STATE_EP_UNCONNECTED);
	if (unlikely(tag_ep->is_leaving))
		return bad_state(DAT_INVALID_STATE_EP_DISCPENDING);
	if (!has_room(tag_ep))
		return out_of(DAT_RESOURCE_MEMORY);

	struct send *send = take_spare(tag_ep);

	send->cookie = cookie;
	send->tag = tag;
	send->buffer.virtual_address = buffer.virtual_address;
	send->buffer.segment_length = buffer.segment_length;
	send->buffer.lmr_context = buffer.lmr_context;
	send->remote_key = remote_key;
	send->status = DAT_DTO_ERR_FLUSHED;
	send->awaited = 0;
	send->until_matched = until_matched;
	send->is_suppressed = flags != 0;
	list_append(&tag_ep->unsent, &send->link);
	if (unlikely(tag_ep->phase == PHASE_ENDED))
		send_flush_all(tag_ep);
	else
		tag_ep_transmit_sends(tag_ep);
	return DAT_SUCCESS;
}

static COLD DAT_RETURN refuse_endpoint(DAT_EP_HANDLE ep_handle)
{
	DAT_HANDLE_TYPE type;

	return handle_get_type(ep_handle, &type) == DAT_SUCCESS && type == DAT_HANDLE_TYPE_EP
		       ? bad_state(DAT_INVALID_STATE_EP_NOTREADY)
		       : bad_handle(DAT_INVALID_HANDLE_EP);
}

DAT_RETURN tag_send(DAT_EP_HANDLE ep_handle, const DATX_BUFFER *from, uint64_t tag, bool until_matched,
		    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	const struct object *ep = tag_enter(ep_handle, OBJECT_EP);

	if (unlikely(!ep))
		return refuse_endpoint(ep_handle);

	struct tag_ep *tag_ep = tag_ep_of(ep);
	const DAT_RETURN ret = send_locked(tag_ep, from, tag, until_matched, cookie, flags);

	evd_unlock(tag_ep->tagq->evd);
	return ret;
}
