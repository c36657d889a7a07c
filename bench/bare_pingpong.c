/*
 * The floors under any library on this machine. Prints half a round trip between two processes, in nanoseconds.
 *
 *   bare_pingpong line|writev CPU CPU
 */
#include "bench/measure.h"
#include "bench/partner.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>

enum {
	/* What a line costs depends on its address, so the batches go round many. They are a page apart. */
	BATCHES = 127,
	PAGE = 4096,
	LINE_ROUNDS = 1000,
	WRITEV_ROUNDS = 200,
};

struct mailbox {
	_Alignas(PAGE) _Atomic uint64_t count;
};

/* With a pid, the mailbox is private, and has the same address in that process. */
static void tell(pid_t pid, struct mailbox *mailbox, uint64_t count)
{
	const struct iovec from = { &count, sizeof(count) };
	const struct iovec to = { mailbox, sizeof(count) };

	if (pid)
		require(process_vm_writev(pid, &from, 1, &to, 1, 0) == sizeof(count), "process_vm_writev");
	else
		atomic_store_explicit(&mailbox->count, count, memory_order_release);
}

static void await(const struct mailbox *mailbox, uint64_t count)
{
	while (atomic_load_explicit(&mailbox->count, memory_order_acquire) != count)
		continue;
}

/* A mailbox each way, as a library needs. */
static double time_batch(pid_t pid, bool is_parent, struct mailbox mailboxes[2])
{
	const uint64_t rounds = pid ? WRITEV_ROUNDS : LINE_ROUNDS;
	const double began = wall_time();

	for (uint64_t round = 1; round <= rounds; round++) {
		if (is_parent)
			tell(pid, &mailboxes[0], round);
		await(&mailboxes[is_parent], round);
		if (!is_parent)
			tell(pid, &mailboxes[1], round);
	}
	return (wall_time() - began) * 1e3 / (double)rounds / 2;
}

int main(int argc, char **argv)
{
	require(argc == 4 && (strcmp(argv[1], "line") == 0 || strcmp(argv[1], "writev") == 0),
		"reading \"line|writev CPU CPU\"");

	const bool by_call = strcmp(argv[1], "writev") == 0;
	struct mailbox(*mailboxes)[2] = mmap(NULL, BATCHES * sizeof(*mailboxes), PROT_READ | PROT_WRITE,
					     MAP_ANONYMOUS | (by_call ? MAP_PRIVATE : MAP_SHARED), -1, 0);
	double times[BATCHES];

	require(mailboxes != MAP_FAILED, "mmap");

	const struct partner partner = fork_partner(argv + 2);

	prctl(PR_SET_PTRACER, partner.pid); /* For Yama. A kernel without it refuses, and needs nothing. */
	for (size_t i = 0; i < BATCHES; i++)
		mailboxes[i][partner.is_parent].count = 0; /* No page fault is timed. */
	meet(&partner);
	for (size_t i = 0; i < BATCHES; i++)
		times[i] = time_batch(by_call ? partner.pid : 0, partner.is_parent, mailboxes[i]);
	end_partner(&partner);
	printf("%.1f\n", median(times, BATCHES));
	return 0;
}
