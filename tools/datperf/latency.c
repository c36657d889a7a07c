/* One operation at a time. What can be done while it is on its way, such as reading the clock, is done then. */
#include "tools/datperf/clock.h"
#include "tools/datperf/loops.h"
#include "tools/datperf/transfer.h"

#include <sched.h>

enum {
	/* Some hundreds of microseconds: far beyond any latency, unless the two ends share a processor. */
	SPINS_BEFORE_YIELD = 1 << 20,
	SETTLING_NANOSECONDS = 2000 * 1000 * 1000,
};

static void ping_sends(struct link *link, uint32_t size, uint64_t count, struct stopwatch watch)
{
	for (uint64_t round = 0; round < count; round++) {
		post_send(link, size);
		lap(&watch, round);
		if (round > 0)
			repost(link);
		await_message(link, size);
	}
	repost(link);
}

static void echo_sends(struct link *link, uint32_t size, uint64_t count)
{
	for (uint64_t round = 0; round < count; round++) {
		await_message(link, size);
		post_send(link, size);
		repost(link);
	}
}

/* A write shows itself by its last byte. That is never 0, and differs from the last round's. */
STEP uint8_t mark_of(uint64_t round)
{
	return (uint8_t)(round | 0x80);
}

STEP void write_marked(struct link *link, uint32_t size, uint64_t round)
{
	if (CHECKING(link))
		pattern_fill(link->outbox, size - 1, round);
	link->outbox[size - 1] = mark_of(round);
	post_write(link, link->outbox, 0, size, COMPLETE_SOMETIMES);
}

/* Not every adapter stores the last byte last, so the others are given time to follow it. */
static void verify_write(const struct link *link, uint32_t size, uint64_t round)
{
	const uint64_t deadline = nanoseconds() + SETTLING_NANOSECONDS;

	while (pattern_match(link->inbox, size, round) != size && nanoseconds() < deadline)
		sched_yield();
	pattern_verify(link->inbox, size, round);
}

STEP void await_mark(struct link *link, uint32_t size, uint64_t round)
{
	const uint8_t *last = link->inbox + size - 1;
	const uint8_t mark = mark_of(round);

	/* Otherwise a quick reply would let completions pile up, to be dequeued outside the median. */
	if (link->settings.signal_all)
		await_requests(link);
	if (link->settings.passive) {
		for (uint32_t spins = 1; __atomic_load_n(last, __ATOMIC_ACQUIRE) != mark_of(round); spins++)
			if (spins % SPINS_BEFORE_YIELD == 0)
				sched_yield();
	} else {
		while (__atomic_load_n(last, __ATOMIC_ACQUIRE) != mark)
			poll_once(link);
	}
	if (CHECKING(link))
		verify_write(link, size - 1, round);
}

static void ping_writes(struct link *link, uint32_t size, uint64_t count, struct stopwatch watch)
{
	for (uint64_t round = 0; round < count; round++) {
		write_marked(link, size, round);
		lap(&watch, round);
		await_mark(link, size, round);
	}
}

static void echo_writes(struct link *link, uint32_t size, uint64_t count)
{
	for (uint64_t round = 0; round < count; round++) {
		await_mark(link, size, round);
		write_marked(link, size, round);
	}
}

static void ping_fetches(struct link *link, struct run run, struct stopwatch watch)
{
	for (uint64_t round = 0; round < run.count; round++) {
		post_fetch(link, &run, round, COMPLETE_ALWAYS);
		lap(&watch, round);
		await_requests(link);
		if (CHECKING(link))
			verify_fetch(link, &run, round);
	}
}

void latency_loop(struct link *link, const struct run *run, uint64_t *samples)
{
	const struct stopwatch watch = { samples, ticks() };

	if (run->operation == OPERATION_SEND) {
		if (link->is_client)
			ping_sends(link, run->size, run->count, watch);
		else
			echo_sends(link, run->size, run->count);
	} else if (run->operation == OPERATION_WRITE) {
		if (link->is_client)
			ping_writes(link, run->size, run->count, watch);
		else
			echo_writes(link, run->size, run->count);
	} else {
		if (link->is_client)
			ping_fetches(link, *run, watch);
		release_target(link);
	}
}
