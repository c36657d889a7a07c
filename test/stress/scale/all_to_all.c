/* The ranks of a job on one host connect all to all, within the usual limit on descriptors. */
#include "test/support/isolation.h"
#include "test/support/process.h"
#include "test/support/remote.h"
#include "test/support/suite.h"

#include <malloc.h>
#include <poll.h>

enum {
	MOST_RANKS = 128,
	MESSAGE_SIZE = 2000,
	/* Hundreds of processes share a few processors. */
	STEP_TIME = 100 * SECOND,
};

struct job {
	size_t rank, ranks;
	struct introduction members[MOST_RANKS];
};

/* What a rank's connections have added to it. */
struct growth {
	size_t address_space_kib, resident_kib;
};

static DAT_EVENT await_event(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;
	DAT_COUNT more;

	assert_ok(dat_evd_wait(evd, STEP_TIME, 1, &event, &more));
	return event;
}

/* The channel has the suite's usual time-out, which is too short here. */
static void await_readable(int channel)
{
	require(poll(&(struct pollfd){ .fd = channel, .events = POLLIN }, 1, STEP_TIME / MILLISECOND) == 1);
}

static void connect_all(const struct side *side, struct job *job, const DAT_EP_HANDLE *eps)
{
	for (size_t peer = 0; peer < job->rank; peer++)
		assert_ok(dat_ep_connect(eps[peer], (DAT_IA_ADDRESS_PTR)&job->members[peer].address,
					 job->members[peer].qualifier, STEP_TIME, sizeof(job->rank), &job->rank,
					 DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	for (size_t left = job->ranks - 1 - job->rank; left; left--) {
		const DAT_CR_HANDLE cr = await_event(side->cr_evd).event_data.cr_arrival_event_data.cr_handle;
		size_t peer;

		memcpy(&peer, query_request(cr).private_data, sizeof(peer));
		assert_ok(dat_cr_accept(cr, eps[peer], 0, NULL));
	}
	for (size_t left = job->ranks - 1; left; left--)
		assert_int_equal(await_event(side->connect_evd).event_number, DAT_CONNECTION_EVENT_ESTABLISHED);
}

/* The buffer has a message for each peer, and then room for one from each. */
static void exchange(const struct side *side, const struct job *job, const DAT_EP_HANDLE *eps,
		     const struct buffer *buffer)
{
	for (size_t peer = 0; peer < job->ranks; peer++) {
		DAT_LMR_TRIPLET out = local_segment(buffer, peer * MESSAGE_SIZE, MESSAGE_SIZE);
		DAT_LMR_TRIPLET in = local_segment(buffer, (MOST_RANKS + peer) * MESSAGE_SIZE, MESSAGE_SIZE);

		if (peer == job->rank)
			continue;
		fill_pattern(buffer->bytes + peer * MESSAGE_SIZE, MESSAGE_SIZE, job->rank * MOST_RANKS + peer);
		assert_ok(dat_ep_post_recv(eps[peer], 1, &in, cookie_of(peer), NO_FLAGS));
		assert_ok(dat_ep_post_send(eps[peer], 1, &out, cookie_of(peer), NO_FLAGS));
	}
	for (size_t left = job->ranks - 1; left; left--) {
		const DAT_DTO_COMPLETION_EVENT_DATA in =
			await_event(side->recv_evd).event_data.dto_completion_event_data;
		const size_t peer = in.user_cookie.as_64;

		assert_int_equal(in.status, DAT_DTO_SUCCESS);
		assert_true(has_pattern(buffer->bytes + (MOST_RANKS + peer) * MESSAGE_SIZE, MESSAGE_SIZE,
					peer * MOST_RANKS + job->rank));
		assert_int_equal(await_event(side->request_evd).event_data.dto_completion_event_data.status,
				 DAT_DTO_SUCCESS);
	}
}

CHILD_ROLE(rank)
{
	static struct job job;
	DAT_EP_HANDLE eps[MOST_RANKS] = { 0 };

	require(mallopt(M_ARENA_MAX, 1)); /* or a thread's first allocation reserves 64 MiB */
	lower_limit(RLIMIT_NOFILE, 1024);

	struct side *side = open_side();
	const struct buffer buffer = create_buffer(side, (size_t)2 * MOST_RANKS * MESSAGE_SIZE, ALL_RIGHTS);

	memset(buffer.bytes, 0, (size_t)2 * MOST_RANKS * MESSAGE_SIZE);
	assert_ok(dat_evd_resize(side->cr_evd, MOST_RANKS));
	start_listening(side);

	struct growth growth = { process_kib("VmSize"), process_kib("VmRSS") };

	introduce(side);
	await_readable(PARENT_CHANNEL);
	channel_receive(PARENT_CHANNEL, &job, sizeof(job));
	for (size_t peer = 0; peer < job.ranks; peer++)
		assert_ok(try_create_ep(side, NULL, &eps[peer]));
	connect_all(side, &job, eps);
	exchange(side, &job, eps, &buffer);
	growth = (struct growth){ process_kib("VmSize") - growth.address_space_kib,
				  process_kib("VmRSS") - growth.resident_kib };
	channel_send(PARENT_CHANNEL, &growth, sizeof(growth));
	await_readable(PARENT_CHANNEL);
}

/* Returns the mean growth for each peer. */
static struct growth run_job(size_t ranks)
{
	static struct job job;
	struct child *children[MOST_RANKS];
	struct growth sum = { 0 }, one;

	job.ranks = ranks;
	for (size_t rank = 0; rank < ranks; rank++) {
		children[rank] = spawn_role("rank");
		channel_receive(children[rank]->channel, &job.members[rank], sizeof(job.members[rank]));
	}

	const uint64_t began_at = now();

	for (job.rank = 0; job.rank < ranks; job.rank++)
		channel_send(children[job.rank]->channel, &job, sizeof(job));
	for (size_t rank = 0; rank < ranks; rank++) {
		await_readable(children[rank]->channel);
		channel_receive(children[rank]->channel, &one, sizeof(one));
		sum = (struct growth){ sum.address_space_kib + one.address_space_kib,
				       sum.resident_kib + one.resident_kib };
	}
	one = (struct growth){ sum.address_space_kib / ranks / (ranks - 1), sum.resident_kib / ranks / (ranks - 1) };
	printf("%zu ranks: %zu ms; for each peer, %zu KiB of address space and %zu KiB resident\n", ranks,
	       (size_t)((now() - began_at) / MILLISECOND), one.address_space_kib, one.resident_kib);
	for (size_t rank = 0; rank < ranks; rank++)
		tell_child(children[rank]);
	for (size_t rank = 0; rank < ranks; rank++)
		expect_clean_exit(children[rank]);
	return one;
}

SIDE_TEST(a_peer_costs_no_more_among_128_ranks_than_among_16)
{
	if (provider_of(side)->uses_verbs)
		skip_on_this_provider("an emulated adapter is too slow for 8,128 connections");

	const struct growth few = run_job(16), many = run_job(MOST_RANKS);

	assert_in_range(many.address_space_kib, 0, 2048);
	assert_in_range(many.address_space_kib, 0, few.address_space_kib * 3 / 2 + 16);
	assert_in_range(many.resident_kib, 0, few.resident_kib * 3 / 2);
}
