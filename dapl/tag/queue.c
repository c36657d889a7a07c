#include <stdlib.h>
#include <sys/param.h>

#include "dapl/endpoint/sample.h"
#include "dapl/memory/pz.h"
#include "dapl/object/ia.h"
#include "dapl/tag/tag.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

enum {
	USUAL_RECEIVES = 1024,
	MOST_RECEIVES = 1 << 20,
	USUAL_SLOTS = 32,
	USUAL_EAGER_SIZE = 4096,
	USUAL_BUDGET = 256 * 1024,
};

void tagq_guard(const struct tagq *tagq, struct handle *handle, bool is_shown)
{
	evd_lock(tagq->evd);
	handle->guard = is_shown ? tagq->evd->object.handle : NULL;
	evd_unlock(tagq->evd);
}

void tagq_post_event(const struct tagq *tagq, DAT_EVENT_NUMBER number, DAT_DTO_COOKIE cookie,
		     DAT_DTO_COMPLETION_STATUS status, uint32_t bytes_moved, DATX_TAG_INFO info)
{
	DAT_EVENT *event = evd_add(tagq->evd);

	if (unlikely(!event))
		return;

	DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;
	DATX_TAG_INFO *extension = (DATX_TAG_INFO *)event->event_extension_data;

	memset(event->event_extension_data, 0, sizeof(event->event_extension_data));
	event->event_number = number;
	data->ep_handle = info.source ? info.source : tagq->object.handle;
	data->user_cookie = cookie;
	data->status = status;
	data->transfered_length = bytes_moved;
	data->operation = number == DATX_TAG_SEND_EVENT ? DAT_DTO_SEND : DAT_DTO_RECEIVE;
	data->rmr_context = 0;
	memcpy(&extension->source, &info.source, sizeof(info.source));
	memcpy(&extension->tag, &info.tag, sizeof(info.tag));
	memcpy(&extension->length, &info.length, sizeof(info.length));
}

/* True if that is another than at the last sample. */
static bool note_oldest(struct oldest_tag *oldest, struct oldest_tag found, const struct tag_ep *source, uint64_t now)
{
	if (found.sequence == oldest->sequence)
		return false;
	*oldest = found;
	oldest->source = source ? source->ep->object.record->number : 0;
	oldest->since = found.sequence ? now : 0;
	return true;
}

static bool sample(const struct tagq *tagq, uint64_t now)
{
	const struct receive *receive = list_first(&tagq->matcher.receives, struct receive, order);
	const struct message *message = list_first(&tagq->matcher.messages, struct message, order);
	struct oldest_tag of_receive = { 0 }, of_message = { 0 };

	if (receive)
		of_receive = (struct oldest_tag){ .sequence = receive->sequence,
						  .tag = receive->pattern.tag,
						  .ignore = receive->pattern.ignore,
						  .length = receive->buffer.segment_length };
	if (message)
		of_message = (struct oldest_tag){ .sequence = message->sequence,
						  .tag = message->header.tag,
						  .length = message->header.source.length };

	const bool has_new_receive =
		note_oldest(&tagq->matcher.stats->receive, of_receive, receive ? receive->pattern.source : NULL, now);

	return note_oldest(&tagq->matcher.stats->message, of_message, message ? message->source : NULL, now) ||
	       has_new_receive;
}

static bool sample_all(struct ia *ia, uint64_t now)
{
	bool has_changed = false;

	list_for_each(const struct tagq, tagq, &ia->objects[OBJECT_TAGQ], object.link) {
		evd_lock(tagq->evd);
		has_changed |= sample(tagq, now);
		evd_unlock(tagq->evd);
	}
	return has_changed;
}

static void destroy(struct object *object)
{
	struct tagq *tagq = (struct tagq *)object;

	tagq_guard(tagq, object->handle, false);
	evd_lock(tagq->evd);
	list_while_first(struct receive, receive, &tagq->matcher.receives, order)
		receive_abandon(tagq, receive, DAT_DTO_ERR_FLUSHED);
	evd_unlock(tagq->evd);
	matcher_destroy(&tagq->matcher);
	free(tagq->receives);
	tagq->pz->users--;
	evd_count_layer(tagq->evd, false);
	tagq->evd->cq_watch.owned_queues--;
	object_free(object);
}

/* False if one is out of its range. */
static bool choose_limits(const DATX_TAGQ_ATTR *given, struct tag_limits *limits, uint32_t *max_receives)
{
	const DATX_TAGQ_ATTR attr = given ? *given : (DATX_TAGQ_ATTR){ 0 };

	*max_receives = attr.max_receives ? (uint32_t)attr.max_receives : USUAL_RECEIVES;
	*limits = (struct tag_limits){
		.slots = attr.slots ? (uint32_t)attr.slots : USUAL_SLOTS,
		.eager_size = attr.eager_size ? attr.eager_size : USUAL_EAGER_SIZE,
		.budget = (attr.budget ? attr.budget : USUAL_BUDGET) / BUDGET_UNIT,
		.max_sends = MOST_SENDS,
	};
	return *max_receives <= MOST_RECEIVES && attr.budget <= MOST_BUDGET * BUDGET_UNIT &&
	       tag_limits_are_sound(limits);
}

DAT_RETURN tagq_create(DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE evd_handle, const DATX_TAGQ_ATTR *attr,
		       DATX_TAGQ_HANDLE *tagq_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(pz_handle, OBJECT_PZ);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_PZ);

	struct evd *evd = evd_find_for(ia, evd_handle, DAT_EVD_DTO_FLAG);
	struct tag_limits limits;
	uint32_t max_receives;

	if (!evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_RECV);
	if (!choose_limits(attr, &limits, &max_receives))
		return bad_argument(3);
	if (!tagq_handle)
		return bad_argument(4);
	if (!adapter_has_tags(&ia->info))
		return not_supported();

	struct tagq *tagq = (struct tagq *)object_new(ia, OBJECT_TAGQ, sizeof(*tagq), destroy);

	if (!tagq)
		return out_of_memory();

	struct tagq_stats *stats = &tagq->object.record->tagq;

	tagq->pz = pz_of(pz_handle);
	tagq->evd = evd;
	tagq->pz->users++;
	evd_count_layer(evd, true);
	evd->cq_watch.owned_queues++;
	tagq->limits = limits;
	stats->max_receives = tagq->max_receives = max_receives;
	stats->evd = evd->object.record->number;
	tagq->rights_to_receive =
		DAT_MEM_PRIV_LOCAL_WRITE_FLAG | (ia->info.reads_land_as_writes ? DAT_MEM_PRIV_REMOTE_WRITE_FLAG : 0);
	list_init(&tagq->spare_receives);
	tagq->receives = reallocarray(NULL, max_receives, sizeof(*tagq->receives));
	if (!matcher_init(&tagq->matcher, max_receives, stats) || !tagq->receives) {
		destroy(&tagq->object);
		return out_of_memory();
	}
	ia->sample_tagqs = sample_all;
	sample_soon(ia);
	tagq_guard(tagq, tagq->object.handle, true);
	*tagq_handle = tagq->object.handle;
	return DAT_SUCCESS;
}

DAT_RETURN tagq_free(DATX_TAGQ_HANDLE tagq_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(tagq_handle, OBJECT_TAGQ);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE1);

	struct tagq *tagq = (struct tagq *)object_of(tagq_handle);

	if (tagq->endpoints)
		return bad_state(DAT_NO_SUBTYPE);
	destroy(&tagq->object);
	return DAT_SUCCESS;
}
