/*
 * A tagged connection's traffic. Every request asks for a completion. Slots promise the sender a posted receive, so a
 * request never waits for the peer's program, and the request queue always empties.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "dapl/object/ia.h"
#include "dapl/post/post.h"
#include "dapl/tag/tag.h"
#include "dapl/util/bits.h"
#include "dapl/util/log.h"

static uint32_t buffer_size(const struct tag_ep *tag_ep)
{
	return SHORT_HEADER + tag_ep->tagq->limits.eager_size;
}

/* Whole cache lines. */
static size_t buffer_stride(const struct tag_ep *tag_ep)
{
	return roundup((size_t)buffer_size(tag_ep), (size_t)64);
}

static size_t headers_size(const struct tag_ep *tag_ep)
{
	return (size_t)round_up_to_power_of_two(tag_ep->request_depth + HIDDEN_REQUESTS) * LONG_HEADER;
}

static uint8_t *buffer_at(const struct tag_ep *tag_ep, size_t number)
{
	return tag_ep->memory + headers_size(tag_ep) + number * buffer_stride(tag_ep);
}

static uint32_t buffer_count(const struct tag_ep *tag_ep)
{
	return tag_ep->tagq->limits.slots + SPARE_RECEIVES;
}

size_t tag_ep_memory_size(const struct tag_ep *tag_ep)
{
	return headers_size(tag_ep) + buffer_count(tag_ep) * buffer_stride(tag_ep);
}

void tag_ep_stop(struct tag_ep *tag_ep)
{
	if (tag_ep->phase >= PHASE_STOPPED)
		return;
	tag_ep->phase = PHASE_STOPPED;
	receive_drop_held(tag_ep, false);
}

static COLD void fail(struct tag_ep *tag_ep, const struct slot *slot, DAT_DTO_COMPLETION_STATUS status)
{
	tag_ep_stop(tag_ep);
	evd_note_failure(tag_ep->tagq->evd, slot, status);
}

/* A transport refuses work only on a QP that has failed or is closing, and then that shows the cause. */
static COLD void note_refusal(struct tag_ep *tag_ep)
{
	fail(tag_ep, &(struct slot){ .queue = &tag_ep->ep->requests, .operation = OPERATION_OWN_SEND },
	     DAT_DTO_ERR_FLUSHED);
}

static bool post_receive(const struct tag_ep *tag_ep, uint8_t *buffer)
{
	const DAT_LMR_TRIPLET segment = { (uintptr_t)buffer, buffer_size(tag_ep), tag_ep->key };
	const struct work work = { .operation = OPERATION_RECEIVE, .segments = &segment, .segment_count = 1 };

	return ep_post_owned(tag_ep->ep, &work, (DAT_DTO_COOKIE){ .as_ptr = buffer });
}

bool tag_ep_post_receives(struct tag_ep *tag_ep)
{
	for (uint32_t number = 0; number < buffer_count(tag_ep); number++)
		if (!post_receive(tag_ep, buffer_at(tag_ep, number)))
			return false;
	return true;
}

/* Sending */

static bool can_post(const struct tag_ep *tag_ep)
{
	return likely(tag_ep->phase == PHASE_OPEN) && work_queue_has_room(&tag_ep->ep->requests, tag_ep->request_depth);
}

/* The send is null for a message of the protocol's own. The payload is not copied, so it may have to stay for long. */
static void post_message(struct tag_ep *tag_ep, const struct tag_header *header, struct send *send)
{
	const struct work_queue *queue = &tag_ep->ep->requests;
	uint8_t *bytes = tag_ep->memory + (size_t)(queue->head & queue->mask) * LONG_HEADER;
	const bool has_payload = tag_has_payload(header->kind) && send->buffer.segment_length;
	const DAT_LMR_TRIPLET segments[] = {
		{ (uintptr_t)bytes, tag_encode(header, bytes), tag_ep->key },
		has_payload ? send->buffer : (DAT_LMR_TRIPLET){ 0 },
	};
	const struct work work = { .operation = OPERATION_SEND,
				   .segments = segments,
				   .segment_count = 1U + has_payload };

	if (unlikely(!ep_post_owned(tag_ep->ep, &work, (DAT_DTO_COOKIE){ .as_ptr = send })))
		note_refusal(tag_ep);
}

static OUT_OF_LINE void post_own_message(struct tag_ep *tag_ep, const struct tag_header *header)
{
	post_message(tag_ep, header, NULL);
}

static uint32_t pay_credits(struct tag_ep *tag_ep)
{
	const uint32_t word = tag_ep->owed.slots << BUDGET_BITS | tag_ep->owed.budget;

	tag_ep->owed = (struct credits){ 0 };
	return word;
}

/* A send never waits for budget: a receiver that wants a later message would then wait for ever. */
static void post_send(struct tag_ep *tag_ep, struct send *send)
{
	const uint32_t length = send->buffer.segment_length;
	const bool until_matched = send->until_matched;
	const bool is_offered = length > tag_ep->peer.eager_size || eager_cost(length) > tag_ep->spendable.budget;
	struct tag_header header = { .word = send->number, .tag = send->tag };

	/* Not read back here: a load of both flags at once would wait for the ring's earlier stores to finish. */
	send->is_offered = is_offered;
	send->awaited = AWAITS_COMPLETION | (is_offered || until_matched ? AWAITS_DONE : 0);
	if (is_offered) {
		header.kind = TAG_OFFER;
		header.source = (struct tag_source){ send->buffer.virtual_address, send->remote_key, length };
	} else {
		header.kind = until_matched ? TAG_SYNC : TAG_EAGER;
		header.word = until_matched ? send->number : pay_credits(tag_ep);
		tag_ep->spendable.budget -= eager_cost(length);
	}
	tag_ep->spendable.slots--;
	list_remove(&send->link);
	list_append(&tag_ep->sent, &send->link);
	post_message(tag_ep, &header, send);
}

/* DONEs that wait have no slot or no room, so these cannot overtake them. */
void tag_ep_transmit_sends(struct tag_ep *tag_ep)
{
	while (!list_is_empty(&tag_ep->unsent) && tag_ep->spendable.slots && can_post(tag_ep))
		post_send(tag_ep, container_of(tag_ep->unsent.next, struct send, link));
}

static void post_read(struct tag_ep *tag_ep, struct message *message)
{
	const struct tag_source *source = &message->header.source;
	DAT_LMR_TRIPLET segment = message->receive->buffer;

	segment.segment_length = MIN(segment.segment_length, source->length);

	const DAT_RMR_TRIPLET remote = { source->address, segment.segment_length, source->key };
	const struct work work = {
		.operation = OPERATION_READ, .segments = &segment, .segment_count = 1, .remote = &remote
	};

	list_remove(&message->of_source);
	list_append(&tag_ep->reading, &message->of_source);
	if (!ep_post_owned(tag_ep->ep, &work, (DAT_DTO_COOKIE){ .as_ptr = message }))
		note_refusal(tag_ep);
}

static void post_done(struct tag_ep *tag_ep, struct message *message)
{
	message->header.kind = TAG_DONE;
	tag_ep->spendable.slots--;
	tag_ep->unanswered--;
	tag_ep->answers_begun--;
	list_remove(&message->of_source);
	post_own_message(tag_ep, &message->header);
	free(message);
}

/* Each CREDIT returns half of something, so at most four are on their way. */
static bool owes_credit(const struct tag_ep *tag_ep)
{
	const struct tag_limits *limits = &tag_ep->tagq->limits;

	return 2 * tag_ep->owed.slots >= limits->slots || 2 * tag_ep->owed.budget >= limits->budget;
}

/* The requester speaks first, as iWARP demands. */
static void greet(struct tag_ep *tag_ep)
{
	struct tag_header hello = { .kind = TAG_HELLO, .limits = tag_ep->tagq->limits };

	hello.limits.max_sends = tag_ep->max_sends;
	if (!tag_ep->has_said_hello && (tag_ep->ep->is_requester || tag_ep->peer.slots)) {
		tag_ep->has_said_hello = true;
		post_own_message(tag_ep, &hello);
	}
	if (tag_ep->phase == PHASE_GREETING && tag_ep->has_said_hello && tag_ep->peer.slots)
		tag_ep->phase = PHASE_OPEN;
}

uint32_t tag_ep_work_left(const struct tag_ep *tag_ep)
{
	if (tag_ep->phase >= PHASE_STOPPED)
		return 0; /* nothing more is posted, so only the end of the connection can finish the rest */
	return tag_ep->send_count + tag_ep->answers_begun + work_queue_slots_in_use(&tag_ep->ep->requests);
}

HOT_PATH OUT_OF_LINE void tag_ep_transmit(struct tag_ep *tag_ep)
{
	if (unlikely(tag_ep->phase == PHASE_GREETING))
		greet(tag_ep);
	list_for_each_safe(struct message, message, &tag_ep->to_answer, of_source) {
		if (!tag_ep->spendable.slots || !can_post(tag_ep))
			break;
		post_done(tag_ep, message);
	}
	while (!list_is_empty(&tag_ep->to_read) && can_post(tag_ep))
		post_read(tag_ep, container_of(tag_ep->to_read.next, struct message, of_source));
	tag_ep_transmit_sends(tag_ep);
	if (owes_credit(tag_ep) && can_post(tag_ep))
		post_own_message(tag_ep, &(struct tag_header){ .kind = TAG_CREDIT, .word = pay_credits(tag_ep) });
	if (unlikely(tag_ep->is_leaving) && !tag_ep_work_left(tag_ep))
		event_loop_defer(&tag_ep->tagq->object.ia->loop, &tag_ep->ep->error_task);
}

/* Receiving. Each step gives null, or says what is wrong with the message. */

static const char *take_credits(struct tag_ep *tag_ep, uint32_t word)
{
	tag_ep->spendable.slots += word >> BUDGET_BITS;
	tag_ep->spendable.budget += word % (1U << BUDGET_BITS);
	return likely(tag_ep->spendable.slots <= tag_ep->peer.slots && tag_ep->spendable.budget <= tag_ep->peer.budget)
		       ? NULL
		       : "credits that it does not owe";
}

static const char *take_hello(struct tag_ep *tag_ep, const struct tag_header *header)
{
	if (header->kind != TAG_HELLO || tag_ep->peer.slots)
		return "a message out of turn";
	tag_ep->peer = header->limits;
	tag_ep->spendable = (struct credits){ header->limits.slots, header->limits.budget };
	return NULL;
}

static const char *take_done(struct tag_ep *tag_ep, const struct tag_header *header)
{
	struct send *send = send_find_answered(tag_ep, header);

	if (!send)
		return "a DONE for no send";
	send_note_progress(tag_ep, send, AWAITS_DONE);
	return NULL;
}

static const char *take_send(struct tag_ep *tag_ep, const struct tag_header *header, const uint8_t *payload)
{
	if (tag_has_payload(header->kind) &&
	    unlikely(tag_ep->budget_held + tag_ep->owed.budget + eager_cost(header->source.length) >
		     tag_ep->tagq->limits.budget))
		return "more than the budget";
	if (header->kind != TAG_EAGER && unlikely(++tag_ep->unanswered > tag_ep->peer.max_sends))
		return "more sends than it said";
	/* It can no longer be read. Yet it takes its receive, to be flushed, or a later message would fill that. */
	if (header->kind == TAG_OFFER && unlikely(tag_ep->phase != PHASE_OPEN) &&
	    !matcher_find_receive(&tag_ep->tagq->matcher, tag_ep, header->tag))
		return NULL;
	return likely(receive_take_arrival(tag_ep, header, payload)) ? NULL : "a message for which there is no memory";
}

static const char *take_message(struct tag_ep *tag_ep, const uint8_t *bytes, uint32_t size)
{
	struct tag_header header;

	if (unlikely(!tag_decode(&header, bytes, size)))
		return "a message that is not tagged";
	atomic_signal_fence(
		memory_order_seq_cst); /* the peer may be able to change the bytes, so read them only once */
	if (unlikely(!tag_ep->peer.slots || !tag_ep->has_said_hello || header.kind == TAG_HELLO))
		return take_hello(tag_ep, &header);
	if (header.kind == TAG_CREDIT)
		return take_credits(tag_ep, header.word);
	if (unlikely(++tag_ep->owed.slots > tag_ep->tagq->limits.slots))
		return "a message for which it had no slot";
	if (header.kind == TAG_DONE)
		return take_done(tag_ep, &header);

	const char *fault = header.kind == TAG_EAGER ? take_credits(tag_ep, header.word) : NULL;

	return fault ? fault : take_send(tag_ep, &header, bytes + SHORT_HEADER);
}

static COLD void distrust(struct tag_ep *tag_ep, const struct slot *slot, const char *fault)
{
	log_message(LOG_FAILED_OPERATIONS, "the peer of a tagged endpoint has sent %s", fault);
	tag_ep->is_distrusted = true;
	fail(tag_ep, slot, DAT_DTO_ERR_BAD_RESPONSE);
}

static void take_checked(struct tag_ep *tag_ep, const struct slot *slot, const uint8_t *bytes, uint32_t size)
{
	const char *fault = tag_ep->is_distrusted ? NULL : take_message(tag_ep, bytes, size);

	if (unlikely(fault))
		distrust(tag_ep, slot, fault);
}

/* The receive is posted again before the credits that it brought are spent. */
static void complete_receive(struct tag_ep *tag_ep, const struct slot *slot, const struct completion *completion)
{
	/* What has immediate data is no tagged message, and nor is an empty one. */
	take_checked(tag_ep, slot, slot->cookie.as_ptr,
		     completion->immediate == IMMEDIATE_NONE ? completion->length : 0);
	if (likely(tag_ep->phase < PHASE_STOPPED) && unlikely(!post_receive(tag_ep, slot->cookie.as_ptr)))
		note_refusal(tag_ep);
}

static COLD void complete_with_error(struct tag_ep *tag_ep, const struct slot *slot, DAT_DTO_COMPLETION_STATUS status)
{
	struct send *send = slot->operation == OPERATION_OWN_SEND ? slot->cookie.as_ptr : NULL;

	if (slot->operation == OPERATION_OWN_READ)
		receive_finish_read(slot->cookie.as_ptr, status);
	else if (send && send->status != DAT_DTO_SUCCESS)
		send->status = status;
	/* A message of our own may meet a peer that has just disconnected, and that is no break. */
	fail(tag_ep, slot, slot->operation == OPERATION_OWN_SEND && !send ? DAT_DTO_ERR_FLUSHED : status);
}

static bool has_work_waiting(const struct tag_ep *tag_ep)
{
	return !list_is_empty(&tag_ep->unsent) || tag_ep->answers_begun || owes_credit(tag_ep) ||
	       unlikely(tag_ep->phase != PHASE_OPEN) || unlikely(tag_ep->is_leaving);
}

HOT_PATH void tag_ep_complete(struct queue_owner *owner, const struct slot *slot, const struct completion *completion)
{
	struct tag_ep *tag_ep = container_of(owner, struct tag_ep, owner.queues);

	if (unlikely(completion->status != DAT_DTO_SUCCESS))
		complete_with_error(tag_ep, slot, completion->status);
	else if (slot->operation == OPERATION_OWN_RECEIVE)
		complete_receive(tag_ep, slot, completion);
	else if (slot->operation == OPERATION_OWN_READ)
		receive_finish_read(slot->cookie.as_ptr, DAT_DTO_SUCCESS);
	else if (slot->cookie.as_ptr)
		send_note_progress(tag_ep, slot->cookie.as_ptr, AWAITS_COMPLETION);
	if (has_work_waiting(tag_ep))
		tag_ep_transmit(tag_ep);
}

HOT_PATH enum taking tag_ep_take(struct queue_owner *owner, const struct slot *slot, const uint8_t *bytes,
				 uint32_t size)
{
	struct tag_ep *tag_ep = container_of(owner, struct tag_ep, owner.queues);

	/* A HELLO must be answered, which is a post, before the next message is taken. */
	if (unlikely(tag_ep->phase != PHASE_OPEN))
		return TAKING_REFUSED;
	take_checked(tag_ep, slot, bytes, size);
	return has_work_waiting(tag_ep) ? TAKING_NEEDS_RESUME : TAKING_DONE;
}

void tag_ep_resume(struct queue_owner *owner)
{
	tag_ep_transmit(container_of(owner, struct tag_ep, owner.queues));
}
