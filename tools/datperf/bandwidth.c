/* A window of operations at a time, from the client to the server. */
#include "tools/datperf/loops.h"
#include "tools/datperf/transfer.h"

/*
 * A send that finds no receive stalls a connection, or on iWARP breaks it. So the server returns a credit for each
 * batch of receives that it has posted again, and one for the last message.
 */
static uint32_t batch_size(const struct link *link)
{
	return (link->settings.window + 3) / 4;
}

STEP void stream_messages(struct link *link, enum operation operation, uint32_t size, uint64_t count)
{
	const uint32_t batch = batch_size(link);
	uint64_t credited = 0;

	for (uint64_t sent = 0; credited < count; credited += batch) {
		const uint64_t allowed = credited + link->settings.window;

		for (const uint64_t limit = allowed < count ? allowed : count; sent < limit; sent++) {
			if (operation == OPERATION_WRITE)
				post_write(link, next_payload(link, size), slot(link, link->sent), size,
					   COMPLETE_SOMETIMES);
			post_send(link, operation == OPERATION_SEND ? size : 0);
		}
		await_message(link, 0);
		repost(link);
	}
}

static void take_messages(struct link *link, uint32_t length, uint32_t size, uint64_t count)
{
	for (uint64_t taken = 0; taken < count;) {
		const uint64_t batch_end = taken + batch_size(link);

		for (const uint64_t limit = batch_end < count ? batch_end : count; taken < limit; taken++) {
			await_data(link, length, size);
			repost(link);
		}
		post_send(link, 0);
	}
}

static void stream_writes(struct link *link, uint32_t size, uint64_t count)
{
	for (uint64_t i = 1; i < count; i++)
		post_write(link, link->outbox, 0, size, COMPLETE_SOMETIMES);
	post_write(link, link->outbox, 0, size, COMPLETE_ALWAYS);
	await_requests(link);
}

/* A check has to stop after each window, to look at it. */
static void stream_fetches(struct link *link, struct run run)
{
	const uint64_t count = run.count;
	const uint64_t burst = link->settings.check ? link->settings.window : count;

	for (uint64_t first = 0; first < count; first += burst) {
		const uint64_t end = first + burst < count ? first + burst : count;

		for (uint64_t i = first; i < end; i++)
			post_fetch(link, &run, i, i == end - 1 ? COMPLETE_ALWAYS : COMPLETE_SOMETIMES);
		await_requests(link);
		for (uint64_t i = first; link->settings.check && i < end; i++)
			verify_fetch(link, &run, i);
	}
}

void bandwidth_loop(struct link *link, const struct run *run)
{
	/* To be checked, each write is followed by a message that tells the server to look. */
	const bool uses_messages =
		run->operation == OPERATION_SEND || (run->operation == OPERATION_WRITE && link->settings.check);

	if (!uses_messages) {
		if (link->is_client && run->operation == OPERATION_WRITE)
			stream_writes(link, run->size, run->count);
		else if (link->is_client)
			stream_fetches(link, *run);
		release_target(link);
	} else if (!link->is_client) {
		take_messages(link, run->operation == OPERATION_SEND ? run->size : 0, run->size, run->count);
	} else if (run->operation == OPERATION_SEND) {
		stream_messages(link, OPERATION_SEND, run->size, run->count);
	} else {
		stream_messages(link, OPERATION_WRITE, run->size, run->count);
	}
}
