#include "test/stress/mpi/tags.h"

#include "test/stress/mpi/cache.h"
#include "test/stress/mpi/channel.h"
#include "test/stress/mpi/payload.h"

#include <dat2/datx.h>
#include <sched.h>
#include <string.h>

enum {
	/* Of a burst. The others are probed for, and so are unexpected. */
	EARLY_RECEIVES = MESSAGES_PER_BURST / 2,
	/* A burst can use it up, and then short messages are offered too. */
	BUDGET = 3 * SLOT_SIZE,
	COMPLETIONS_PER_PEER = 64,
	FREED_BYTE = 0xfd,
};

/* A cookie points to one of these. */
struct transfer {
	bool is_pending;
	uint32_t peer;
	struct payload payload;
	DATX_BUFFER buffer;
};

/* The buffers of one burst, in one direction. */
struct burst {
	struct transfer transfers[MESSAGES_PER_BURST];
	uint8_t *slots;
	struct region region;
	struct buffer large;
};

struct tagged_rank {
	const struct job *job;
	uint32_t number;
	struct adapter adapter;
	struct cache cache;
	DATX_TAGQ_HANDLE queues[MAX_RANKS]; /* One for each EVD. */
	DAT_EP_HANDLE endpoints[MAX_RANKS];
	struct burst in, out;
};

static const size_t slots_size = (size_t)MESSAGES_PER_BURST * SLOT_SIZE;

static DATX_TAGQ_HANDLE queue_for(const struct tagged_rank *rank, uint32_t peer)
{
	return rank->queues[rank->job->evd_per_peer ? peer : 0];
}

static uint64_t tag_of(const struct payload *payload)
{
	return (uint64_t)payload->source << 32 | payload->number;
}

static void open_burst(const struct adapter *adapter, struct burst *burst)
{
	burst->slots = map_memory(adapter, slots_size);
	burst->region = register_memory(adapter, burst->slots, slots_size);
}

static void open_rank(struct tagged_rank *rank)
{
	const DATX_TAGQ_ATTR attr = { MESSAGES_PER_BURST, CREDITS, MAX_EAGER_SIZE, BUDGET };
	struct adapter *adapter = &rank->adapter;

	adapter_open(adapter, rank->job, COMPLETIONS_PER_PEER, pmi_listener(rank->number));
	for (uint32_t i = 0; i < adapter->completion_evds; i++)
		must(datx_tagq_create(adapter->pz, adapter->completions[i], &attr, &rank->queues[i]));
	for (uint32_t peer = 0; peer < rank->job->ranks; peer++)
		if (peer != rank->number)
			must(datx_tag_ep_create(queue_for(rank, peer), adapter->connection_events, MESSAGES_PER_BURST,
						&rank->endpoints[peer]));
	open_burst(adapter, &rank->in);
	open_burst(adapter, &rank->out);
}

static DAT_EVENT await_event(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;
	DAT_COUNT remaining;

	must(dat_evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, &event, &remaining));
	return event;
}

/* One for each peer. */
static void await_connection_events(const struct tagged_rank *rank, DAT_EVENT_NUMBER number, const char *name)
{
	bool has_come[MAX_RANKS] = { false };

	for (uint32_t left = rank->job->ranks - 1; left > 0; left--) {
		waiting_for("%s from %u more ranks", name, left);

		const DAT_EVENT event = await_event(rank->adapter.connection_events);
		uint32_t peer = 0;

		while (rank->endpoints[peer] != event.event_data.connect_event_data.ep_handle)
			if (++peer == rank->job->ranks)
				fail("a connection event names an unknown endpoint");
		if (event.event_number != number || has_come[peer])
			fail("the connection with rank %u has the unexpected event %#x", peer, event.event_number);
		has_come[peer] = true;
	}
}

static void accept_request(const struct tagged_rank *rank)
{
	DAT_CR_HANDLE request =
		await_event(rank->adapter.connection_requests).event_data.cr_arrival_event_data.cr_handle;
	DAT_CR_PARAM param;
	uint32_t peer;

	must(dat_cr_query(request, DAT_CR_FIELD_ALL, &param));
	if (param.private_data_size < (DAT_COUNT)sizeof(peer))
		fail("the private data has only %d bytes", param.private_data_size);
	memcpy(&peer, param.private_data, sizeof(peer));
	if (peer >= rank->number)
		fail("the private data names no lower rank");
	must(dat_cr_accept(request, rank->endpoints[peer], 0, NULL));
}

static void connect_all(struct tagged_rank *rank)
{
	for (uint32_t peer = rank->number + 1; peer < rank->job->ranks; peer++) {
		struct listener listener = *pmi_listener(peer);

		must(dat_ep_connect(rank->endpoints[peer], (DAT_IA_ADDRESS_PTR)&listener.address, listener.qualifier,
				    DAT_TIMEOUT_INFINITE, sizeof(rank->number), &rank->number, DAT_QOS_BEST_EFFORT,
				    DAT_CONNECT_DEFAULT_FLAG));
	}
	for (uint32_t left = rank->number; left > 0; left--) {
		waiting_for("requests from %u more ranks", left);
		accept_request(rank);
	}
	await_connection_events(rank, DAT_CONNECTION_EVENT_ESTABLISHED, "ESTABLISHED");
}

static void complete(const struct tagged_rank *rank, const DAT_EVENT *event)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *data = &event->event_data.dto_completion_event_data;
	const bool is_receive = event->event_number == DATX_TAG_RECV_EVENT;
	struct transfer *transfer = data->user_cookie.as_ptr;
	DATX_TAG_INFO info;

	if ((!is_receive && event->event_number != DATX_TAG_SEND_EVENT) || !transfer->is_pending)
		fail("the event %#x is for no transfer", event->event_number);
	if (data->status != DAT_DTO_SUCCESS)
		fail("a %s for rank %u has failed with status %u", is_receive ? "receive" : "send", transfer->peer,
		     data->status);
	memcpy(&info, event->event_extension_data, sizeof(info));
	if (info.source != rank->endpoints[transfer->peer] || info.tag != tag_of(&transfer->payload))
		fail("an event for rank %u has another endpoint, or the wrong tag %#llx", transfer->peer,
		     (unsigned long long)info.tag);
	if (is_receive)
		payload_check(&transfer->payload, transfer->buffer.address, data->transfered_length);
	transfer->is_pending = false;
}

static void progress(const struct tagged_rank *rank)
{
	bool found = false;
	DAT_EVENT event;

	if (dequeue(rank->adapter.connection_events, &event))
		fail("a connection has the unexpected event %#x", event.event_number);
	for (uint32_t i = 0; i < rank->adapter.completion_evds; i++)
		for (; dequeue(rank->adapter.completions[i], &event); found = true)
			complete(rank, &event);
	if (!found)
		sched_yield();
}

static struct transfer *begin_transfer(const struct tagged_rank *rank, struct burst *burst, uint32_t peer,
				       struct payload payload)
{
	const size_t place = payload.number % MESSAGES_PER_BURST;
	struct transfer *transfer = &burst->transfers[place];

	*transfer = (struct transfer){
		true, peer, payload, { burst->region.lmr, burst->slots + place * SLOT_SIZE, SLOT_SIZE }
	};
	if (payload.size > MAX_EAGER_SIZE) {
		cache_acquire(&rank->cache, &burst->large);
		transfer->buffer = (DATX_BUFFER){ burst->large.region.lmr, burst->large.bytes, BUFFER_SIZE };
	}
	return transfer;
}

/* Like MPI_Isend, and every third like MPI_Issend. */
static void send_message(struct tagged_rank *rank, uint32_t destination, uint32_t number)
{
	const struct payload payload = payload_of(rank->job->seed, rank->number, destination, number);
	struct transfer *transfer = begin_transfer(rank, &rank->out, destination, payload);

	transfer->buffer.length = payload.size;
	payload_fill(&payload, transfer->buffer.address);
	must(datx_tag_send(rank->endpoints[destination], &transfer->buffer, tag_of(&payload),
			   number % 3 ? DAT_FALSE : DAT_TRUE, (DAT_DTO_COOKIE){ .as_ptr = transfer },
			   DAT_COMPLETION_DEFAULT_FLAG));
}

/* Like MPI_Mprobe. */
static uint64_t claim_message(const struct tagged_rank *rank, const struct transfer *transfer, const DATX_MATCH *match)
{
	DATX_TAG_INFO info;
	DAT_RETURN status;

	waiting_for("message %u from rank %u", transfer->payload.number, transfer->peer);
	while (DAT_GET_TYPE(status = datx_tag_probe(queue_for(rank, transfer->peer), match, DAT_TRUE, &info)) ==
	       DAT_QUEUE_EMPTY)
		progress(rank);
	check_status(status, "datx_tag_probe");
	if (info.length != transfer->payload.size)
		fail("a probe gives message %u from rank %u the length %u", transfer->payload.number, transfer->peer,
		     info.length);
	return info.claim;
}

/* By turns with MPI_ANY_TAG, which relies on the order, and with MPI_ANY_SOURCE. */
static void receive_message(struct tagged_rank *rank, uint32_t source, uint32_t number)
{
	const struct payload payload = payload_of(rank->job->seed, source, rank->number, number);
	struct transfer *transfer = begin_transfer(rank, &rank->in, source, payload);
	const DAT_DTO_COOKIE cookie = { .as_ptr = transfer };
	const DATX_MATCH match = number % 2 ? (DATX_MATCH){ .source = rank->endpoints[source], .ignore = UINT64_MAX }
					    : (DATX_MATCH){ .tag = tag_of(&payload) };

	if (number % MESSAGES_PER_BURST < EARLY_RECEIVES)
		must(datx_tag_recv(queue_for(rank, source), &transfer->buffer, &match, cookie));
	else
		must(datx_tag_recv_claimed(queue_for(rank, source), &transfer->buffer,
					   claim_message(rank, transfer, &match), cookie));
}

static void await_burst(struct tagged_rank *rank, struct burst *burst, const char *direction)
{
	for (const struct transfer *transfer = burst->transfers; transfer < burst->transfers + MESSAGES_PER_BURST;
	     transfer++) {
		waiting_for("message %u %s rank %u", transfer->payload.number, direction, transfer->peer);
		while (transfer->is_pending)
			progress(rank);
	}
	cache_release(&rank->cache, &burst->large);
}

/* The pairwise exchange of MPI_Alltoall. */
static void all_to_all(struct tagged_rank *rank, uint32_t round)
{
	const uint32_t ranks = rank->job->ranks, first = round * MESSAGES_PER_BURST;

	for (uint32_t distance = 1; distance < ranks; distance++) {
		const uint32_t source = (rank->number + ranks - distance) % ranks;

		for (uint32_t i = 0; i < EARLY_RECEIVES; i++)
			receive_message(rank, source, first + i);
		for (uint32_t i = 0; i < MESSAGES_PER_BURST; i++)
			send_message(rank, (rank->number + distance) % ranks, first + i);
		for (uint32_t i = EARLY_RECEIVES; i < MESSAGES_PER_BURST; i++)
			receive_message(rank, source, first + i);
		await_burst(rank, &rank->in, "from");
		await_burst(rank, &rank->out, "to");
	}
}

/* Nobody polls after the barriers, though the queues' own credits may still be on their way. */
static void end_connections(struct tagged_rank *rank)
{
	waiting_for("the barrier after the last message");
	pmi_enter_barrier();
	while (!pmi_barrier_is_complete())
		progress(rank);
	pmi_barrier("after the last poll");
	must(dat_lmr_free(rank->in.region.lmr));
	memset(rank->in.slots, FREED_BYTE, slots_size);
	for (uint32_t peer = 0; peer < rank->job->ranks; peer++) {
		if (peer == rank->number)
			continue;
		waiting_for("dat_ep_disconnect from rank %u to return", peer);
		must(dat_ep_disconnect(rank->endpoints[peer], DAT_CLOSE_GRACEFUL_FLAG));
	}
	await_connection_events(rank, DAT_CONNECTION_EVENT_DISCONNECTED, "DISCONNECTED");
}

static void close_burst(struct tagged_rank *rank, struct burst *burst)
{
	unmap_memory(&rank->adapter, burst->slots, slots_size);
	cache_unmap(&rank->cache, &burst->large);
}

static void close_rank(struct tagged_rank *rank)
{
	const uint8_t *freed = rank->in.slots;

	waiting_for("its endpoints and tag queues to be freed");
	for (uint32_t peer = 0; peer < rank->job->ranks; peer++)
		if (peer != rank->number)
			must(dat_ep_free(rank->endpoints[peer]));
	for (uint32_t i = 0; i < rank->adapter.completion_evds; i++)
		must(datx_tagq_free(rank->queues[i]));
	/* No transfer is pending, so any event fails the job. */
	progress(rank);
	if (freed[0] != FREED_BYTE || memcmp(freed, freed + 1, slots_size - 1) != 0)
		fail("the receive region changed after it was freed");
	must(dat_lmr_free(rank->out.region.lmr));
	close_burst(rank, &rank->in);
	close_burst(rank, &rank->out);
	cache_flush(&rank->cache);
	adapter_close(&rank->adapter);
	waiting_for("its process to exit");
}

void run_tagged_rank(const struct job *job, uint32_t number)
{
	struct tagged_rank rank = { .job = job, .number = number, .cache.adapter = &rank.adapter };

	open_rank(&rank);
	pmi_barrier("after the addresses");
	connect_all(&rank);
	for (uint32_t round = 0; round < ROUNDS; round++)
		all_to_all(&rank, round);
	end_connections(&rank);
	close_rank(&rank);
}
