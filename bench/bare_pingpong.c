/*
 * The floors under any library on this machine. Prints half a round trip between two processes, in nanoseconds.
 *
 *   bare_pingpong line|yield|wake CPU CPU
 *
 *   line   each stores to a cache line on which the other spins
 *   yield  the same, but each yields its processor while it waits; for two on one processor
 *   wake   each wakes the other's second thread through an eventfd, and that thread stores to the line
 */
#include "bench/measure.h"
#include "bench/partner.h"
#include "dapl/util/thread.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

enum {
	/* What a line costs depends on its address, so the batches go round many. They are a page apart. */
	BATCHES = 63,
	PAGE = 4096,
};

enum way {
	LINE,
	YIELD,
	WAKE,
	WAYS
};

static const struct {
	const char *name;
	uint64_t rounds;
} ways[WAYS] = { { "line", 1000 }, { "yield", 200 }, { "wake", 20 } };

struct mailbox {
	_Alignas(PAGE) _Atomic uint64_t count;
};

/* One mailbox and one eventfd each way, as a library needs. */
static struct mailbox (*mailboxes)[2];
static int wake_ups[2];
static bool is_parent;

/* It asks to preempt the spinning thread, as the library's does. */
static void *store_when_woken(void *unused)
{
	eventfd_t count;

	thread_ask_for_short_slice();
	for (size_t batch = 0; batch < BATCHES; batch++)
		for (uint64_t round = 1; round <= ways[WAKE].rounds && eventfd_read(wake_ups[is_parent], &count) == 0;
		     round++)
			mailboxes[batch][is_parent].count = round;
	return unused;
}

static void tell(enum way way, size_t batch, uint64_t count)
{
	if (way == WAKE)
		eventfd_write(wake_ups[!is_parent], 1);
	else
		atomic_store_explicit(&mailboxes[batch][!is_parent].count, count, memory_order_release);
}

static void await(enum way way, size_t batch, uint64_t count)
{
	while (atomic_load_explicit(&mailboxes[batch][is_parent].count, memory_order_acquire) != count)
		if (way == YIELD)
			sched_yield();
}

static double time_batch(enum way way, size_t batch)
{
	const double began = wall_time();

	for (uint64_t round = 1; round <= ways[way].rounds; round++) {
		if (is_parent)
			tell(way, batch, round);
		await(way, batch, round);
		if (!is_parent)
			tell(way, batch, round);
	}
	return (wall_time() - began) * 1e3 / (double)ways[way].rounds / 2;
}

int main(int argc, char **argv)
{
	enum way way = LINE;
	double times[BATCHES];
	pthread_t thread;

	while (argc == 4 && way < WAYS && strcmp(argv[1], ways[way].name) != 0)
		way++;
	require(argc == 4 && way < WAYS, "reading \"line|yield|wake CPU CPU\"");
	mailboxes = mmap(NULL, BATCHES * sizeof(*mailboxes), PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_SHARED, -1, 0);
	require(mailboxes != MAP_FAILED, "mmap");
	for (size_t i = 0; i < 2; i++)
		require((wake_ups[i] = eventfd(0, 0)) >= 0, "eventfd");

	const struct partner partner = fork_partner(argv + 2);

	is_parent = partner.is_parent;
	for (size_t i = 0; i < BATCHES; i++)
		mailboxes[i][0].count = mailboxes[i][1].count = 0; /* No page fault is timed. */
	require(way != WAKE || pthread_create(&thread, NULL, store_when_woken, NULL) == 0, "pthread_create");
	meet(&partner);
	for (size_t i = 0; i < BATCHES; i++)
		times[i] = time_batch(way, i);
	end_partner(&partner);
	printf("%.1f\n", median(times, BATCHES));
	return 0;
}
