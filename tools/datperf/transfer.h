/* The steps of the timed loops. They are inline, so that a loop calls nothing but the library. */
#pragma once

#include "tools/datperf/fail.h"
#include "tools/datperf/link.h"
#include "tools/datperf/pattern.h"

#include <dat2/dat_ib_extensions.h>
#include <string.h>

#define STEP static inline __attribute__((always_inline))
#define CHECKING(link) __builtin_expect((link)->settings.check, false)

/* A request's cookie is its number, counted from 1. */
enum {
	RECEIVE_COOKIE = 0
};

enum completion {
	COMPLETE_SOMETIMES,
	COMPLETE_ALWAYS
};

STEP size_t slot(const struct link *link, uint64_t number)
{
	return (number & link->slot_mask) * link->stride;
}

STEP void require_success(const DAT_DTO_COMPLETION_EVENT_DATA *completion)
{
	if (completion->status == DAT_DTO_ERR_FLUSHED)
		fail("the connection ended early");
	if (completion->status != DAT_DTO_SUCCESS)
		fail("a transfer failed with DAT_DTO_COMPLETION_STATUS %u", completion->status);
}

STEP void count_completion(struct link *link, const DAT_EVENT *event)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *completion = &event->event_data.dto_completion_event_data;

	require_success(completion);
	if (completion->user_cookie.as_64 != RECEIVE_COOKIE) {
		link->completed = completion->user_cookie.as_64;
		return;
	}
	if (CHECKING(link))
		link->lengths[link->received & link->slot_mask] = completion->transfered_length;
	link->received++;
}

/* False if there was none, or the wait was interrupted. */
STEP bool take_event(DAT_EVD_HANDLE evd, bool waits, DAT_EVENT *event)
{
	DAT_COUNT remaining;
	const DAT_RETURN status = __builtin_expect(waits, false)
					  ? dat_evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, event, &remaining)
					  : dat_evd_dequeue(evd, event);

	if (status != DAT_SUCCESS && DAT_GET_TYPE(status) != (waits ? DAT_INTERRUPTED_CALL : DAT_QUEUE_EMPTY))
		fail_status(status, waits ? "dat_evd_wait" : "dat_evd_dequeue");
	return status == DAT_SUCCESS;
}

STEP void poll_once(struct link *link)
{
	DAT_EVENT event;

	if (take_event(link->completions, false, &event))
		count_completion(link, &event);
}

/* For a caller that is sure of a completion to come. */
STEP void advance(struct link *link)
{
	DAT_EVENT event;

	if (take_event(link->completions, link->settings.wait, &event))
		count_completion(link, &event);
}

STEP void post_receive(struct link *link, uint64_t number)
{
	DAT_LMR_TRIPLET local = { (uintptr_t)link->inbox + slot(link, number), link->settings.largest_size, link->key };

	must(dat_ep_post_recv(link->ep, 1, &local, (DAT_DTO_COOKIE){ .as_64 = RECEIVE_COOKIE },
			      DAT_COMPLETION_DEFAULT_FLAG),
	     "dat_ep_post_recv");
}

/*
 * Waits for the next message, of that length. Its number also chose the slot and the pattern of the size bytes that
 * it stands for: its own, or those of a write before it.
 */
STEP void await_data(struct link *link, uint32_t length, uint32_t size)
{
	while (link->received == link->taken)
		advance(link);
	if (!CHECKING(link))
		return;

	const uint32_t received = link->lengths[link->taken & link->slot_mask];

	if (received != length)
		fail("the data check failed: a message of %u bytes was received as %u", length, received);
	pattern_verify(link->inbox + slot(link, link->taken), size, link->taken);
}

STEP void await_message(struct link *link, uint32_t size)
{
	await_data(link, size, size);
}

/* Posts the receive of the message just awaited again. */
STEP void repost(struct link *link)
{
	post_receive(link, link->taken++);
}

/* Takes a place in the request queue, and returns the flags for the request that fills it. */
STEP DAT_COMPLETION_FLAGS begin_request(struct link *link, enum completion completion)
{
	while (link->posted - link->completed >= link->settings.window)
		advance(link);
	link->posted++;
	if (completion == COMPLETE_ALWAYS || (link->posted & link->signal_mask) == 0)
		return DAT_COMPLETION_DEFAULT_FLAG;
	return DAT_COMPLETION_SUPPRESS_FLAG;
}

/* The last request must have asked for a completion. */
STEP void await_requests(struct link *link)
{
	while (link->completed != link->posted)
		advance(link);
}

/* The data for the next message. */
STEP uint8_t *next_payload(const struct link *link, uint32_t size)
{
	if (!CHECKING(link))
		return link->outbox;

	uint8_t *payload = link->outbox + slot(link, link->sent);

	pattern_fill(payload, size, link->sent);
	return payload;
}

/* With a size of 0 it is only a signal. */
STEP void post_send(struct link *link, uint32_t size)
{
	const DAT_COMPLETION_FLAGS flags = begin_request(link, COMPLETE_SOMETIMES);
	DAT_LMR_TRIPLET local = { (uintptr_t)next_payload(link, size), size, link->key };

	link->sent++;
	must(dat_ep_post_send(link->ep, size ? 1 : 0, &local, (DAT_DTO_COOKIE){ .as_64 = link->posted }, flags),
	     "dat_ep_post_send");
}

/* Writes to that offset in the peer's inbox. */
STEP void post_write(struct link *link, const uint8_t *payload, size_t offset, uint32_t size,
		     enum completion completion)
{
	const DAT_COMPLETION_FLAGS flags = begin_request(link, completion);
	DAT_LMR_TRIPLET local = { (uintptr_t)payload, size, link->key };
	DAT_RMR_TRIPLET remote = { link->peer.inbox + offset, size, link->peer.key };

	must(dat_ep_post_rdma_write(link->ep, 1, &local, (DAT_DTO_COOKIE){ .as_64 = link->posted }, &remote, flags),
	     "dat_ep_post_rdma_write");
}

/*
 * Reads a slot of the peer's outbox, whose pattern is the slot's number, into the same slot of our inbox. An add counts
 * the first word of that outbox up from 0, and fetches it into the same place.
 */
STEP void post_fetch(struct link *link, const struct run *run, uint64_t number, enum completion completion)
{
	const bool adds = run->operation == OPERATION_ADD;
	const DAT_COMPLETION_FLAGS flags = begin_request(link, completion);
	const DAT_DTO_COOKIE cookie = { .as_64 = link->posted };
	DAT_LMR_TRIPLET local = { (uintptr_t)link->inbox + slot(link, number), run->size, link->key };
	DAT_RMR_TRIPLET remote = { link->peer.outbox + (adds ? 0 : slot(link, number)), run->size, link->peer.key };

	if (CHECKING(link)) /* So that a request which does nothing is caught. */
		pattern_fill(link->inbox + slot(link, number), run->size, link->slot_mask + 1);
	if (adds)
		must(dat_ib_post_fetch_and_add(link->ep, 1, &local, cookie, &remote, flags),
		     "dat_ib_post_fetch_and_add");
	else
		must(dat_ep_post_rdma_read(link->ep, 1, &local, cookie, &remote, flags), "dat_ep_post_rdma_read");
}

STEP void verify_fetch(const struct link *link, const struct run *run, uint64_t number)
{
	const uint8_t *fetched = link->inbox + slot(link, number);

	if (run->operation == OPERATION_READ)
		pattern_verify(fetched, run->size, number & link->slot_mask);
	else if (memcmp(fetched, &number, sizeof(number)) != 0)
		fail("the data check failed: an add has fetched the wrong value");
}

/* Ends a loop in which the target has no part. Unless it is passive, it polls or waits here meanwhile. */
STEP void release_target(struct link *link)
{
	if (link->settings.passive)
		return;
	if (link->is_client) {
		post_send(link, 0);
	} else {
		await_message(link, 0);
		repost(link);
	}
}
