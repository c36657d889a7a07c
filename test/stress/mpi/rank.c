#include "test/stress/mpi/rank.h"

#include "test/stress/mpi/connections.h"
#include "test/stress/mpi/messages.h"
#include "test/stress/mpi/payload.h"

static void await_connection(struct rank *rank, uint32_t peer)
{
	waiting_for("its connection with rank %u", peer);
	while (!is_connected(rank, peer))
		progress(rank);
}

static void connect_all(struct rank *rank)
{
	for (uint32_t peer = rank->number + 1; peer < rank->job->ranks; peer++)
		request_connection(rank, peer);
	for (uint32_t peer = 0; peer < rank->job->ranks; peer++)
		if (peer != rank->number)
			await_connection(rank, peer);
}

/* The pairwise exchange of MPI_Alltoall. */
static void all_to_all(struct rank *rank, uint32_t round)
{
	const uint32_t ranks = rank->job->ranks;

	for (uint32_t distance = 1; distance < ranks; distance++) {
		const uint32_t destination = (rank->number + distance) % ranks;
		const uint32_t source = (rank->number + ranks - distance) % ranks;

		if (!rank->peers[destination].channel && !rank->peers[destination].refused)
			request_connection(rank, destination);
		await_connection(rank, destination);
		for (uint32_t i = 0; i < MESSAGES_PER_BURST; i++)
			send_message(rank, destination);
		await_messages(rank, source, (round + 1) * MESSAGES_PER_BURST);
	}
}

/* Afterwards nobody polls for completions, so nobody sees those that the end makes fail. */
static void quiesce(struct rank *rank)
{
	for (uint32_t peer = 0; peer < rank->job->ranks; peer++) {
		if (peer == rank->number)
			continue;
		waiting_for("rank %u to refuse the request that crossed its own", peer);
		while (rank->peers[peer].awaits_refusal)
			progress(rank);
		await_requests(rank, peer);
	}
	waiting_for("the barrier after the last message");
	pmi_enter_barrier();
	while (!pmi_barrier_is_complete())
		progress(rank);
	pmi_barrier("after the last poll");
}

static void finalize(struct rank *rank)
{
	quiesce(rank);
	waiting_for("its last credits to be posted");
	/* Nobody waits for these, and some meet a region that the peer has freed. */
	for (uint32_t peer = 0; peer < rank->job->ranks; peer++)
		if (peer != rank->number)
			channel_return_credits(rank->peers[peer].channel, 1);
	end_connections(rank);

	waiting_for("its registration cache to be freed");
	cache_unmap(&rank->cache, &rank->outgoing_buffer);
	for (uint32_t peer = 0; peer < rank->job->ranks; peer++)
		cache_unmap(&rank->cache, &rank->peers[peer].incoming_buffer);
	cache_flush(&rank->cache);
	adapter_close(&rank->adapter);
	waiting_for("its process to exit");
}

void run_rank(const struct job *job, uint32_t number)
{
	struct rank rank = { .job = job, .number = number, .cache.adapter = &rank.adapter };
	/* A refused endpoint has receives too. */
	const DAT_COUNT completions_per_peer = REQUEST_DEPTH + 2 * RECEIVE_DEPTH;

	adapter_open(&rank.adapter, job, completions_per_peer, pmi_listener(number));
	pmi_barrier("after the addresses");
	if (!job->on_demand)
		connect_all(&rank);
	for (uint32_t round = 0; round < ROUNDS; round++)
		all_to_all(&rank, round);
	finalize(&rank);
}
