#include "test/stress/mpi/connections.h"

#include <string.h>

/* The private data of a request, and of an accept. */
struct greeting {
	DAT_RMR_TRIPLET ring;
	uint64_t rank;
};

static struct greeting read_greeting(const struct rank *rank, const void *data, DAT_COUNT size)
{
	struct greeting greeting;

	if (size < (DAT_COUNT)sizeof(greeting))
		fail("the private data has only %d bytes", size);
	memcpy(&greeting, data, sizeof(greeting));
	if (greeting.rank >= rank->job->ranks || greeting.rank == rank->number)
		fail("the private data names no other rank");
	return greeting;
}

void request_connection(struct rank *rank, uint32_t peer)
{
	struct channel *channel = channel_create(&rank->adapter, rank->job, peer);
	struct greeting greeting = { channel_ring(channel), rank->number };
	struct listener listener = *pmi_listener(peer);

	rank->peers[peer].channel = channel;
	must(dat_ep_connect(channel->ep, (DAT_IA_ADDRESS_PTR)&listener.address, listener.qualifier,
			    DAT_TIMEOUT_INFINITE, sizeof(greeting), &greeting, DAT_QOS_BEST_EFFORT,
			    DAT_CONNECT_DEFAULT_FLAG));
}

bool is_connected(const struct rank *rank, uint32_t peer)
{
	return rank->peers[peer].channel && rank->peers[peer].channel->is_established;
}

static void give_way(struct peer *peer)
{
	peer->refused = peer->channel;
	peer->channel = NULL;
	peer->awaits_refusal = true;
}

static void answer_request(struct rank *rank, DAT_CR_HANDLE request)
{
	DAT_CR_PARAM param;

	must(dat_cr_query(request, DAT_CR_FIELD_ALL, &param));

	const struct greeting theirs = read_greeting(rank, param.private_data, param.private_data_size);
	const uint32_t number = (uint32_t)theirs.rank;
	struct peer *peer = &rank->peers[number];

	if (peer->channel && rank->number < number) {
		must(dat_cr_reject(request, 0, NULL));
		return;
	}
	if (peer->channel && (peer->refused || peer->channel->peer_ring.virtual_address))
		fail("rank %u asks for a second connection", number);
	if (peer->channel)
		give_way(peer);
	peer->channel = channel_create(&rank->adapter, rank->job, number);
	peer->channel->peer_ring = theirs.ring;
	peer->channel->awaits_first_message = rank->job->requester_first;

	struct greeting ours = { channel_ring(peer->channel), rank->number };

	must(dat_cr_accept(request, peer->channel->ep, sizeof(ours), &ours));
}

static struct channel *find_channel(const struct rank *rank, DAT_EP_HANDLE ep)
{
	for (const struct peer *peer = rank->peers; peer < rank->peers + rank->job->ranks; peer++) {
		if (peer->channel && peer->channel->ep == ep)
			return peer->channel;
		if (peer->refused && peer->refused->ep == ep)
			return peer->refused;
	}
	fail("a connection event names an unknown endpoint");
}

static void handle_event(struct rank *rank, const DAT_EVENT *event)
{
	const DAT_CONNECTION_EVENT_DATA *data = &event->event_data.connect_event_data;
	struct channel *channel = find_channel(rank, data->ep_handle);
	struct peer *peer = &rank->peers[channel->peer];
	const bool is_requester = channel->peer_ring.virtual_address == 0;
	const bool is_pending = channel == peer->channel && !channel->is_established;

	if (event->event_number == DAT_CONNECTION_EVENT_ESTABLISHED && is_pending) {
		if (is_requester)
			channel->peer_ring = read_greeting(rank, data->private_data, data->private_data_size).ring;
		channel->is_established = true;
		if (is_requester && rank->job->requester_first)
			channel_return_credits(channel, 0);
	} else if (event->event_number == DAT_CONNECTION_EVENT_PEER_REJECTED && is_requester &&
		   channel->peer < rank->number && (is_pending || peer->awaits_refusal)) {
		/* If it overtook the peer's request, that is still to come. */
		if (is_pending)
			give_way(peer);
		peer->awaits_refusal = false;
	} else {
		fail("the connection with rank %u has the unexpected event %#x", channel->peer, event->event_number);
	}
}

bool poll_connections(struct rank *rank)
{
	bool found = false;
	DAT_EVENT event;

	for (; dequeue(rank->adapter.connection_requests, &event); found = true)
		answer_request(rank, event.event_data.cr_arrival_event_data.cr_handle);
	for (; dequeue(rank->adapter.connection_events, &event); found = true)
		handle_event(rank, &event);
	return found;
}

/* As in MVAPICH2, any other event is ignored. It is only remembered, for the report of a hang. */
static void await_disconnects(struct rank *rank)
{
	DAT_EVENT_NUMBER ignored[MAX_RANKS] = { 0 };

	for (uint32_t number = 0; number < rank->job->ranks; number++) {
		while (rank->peers[number].awaits_disconnect) {
			DAT_EVENT event;
			DAT_COUNT remaining;

			if (ignored[number] == DAT_CONNECTION_EVENT_BROKEN)
				waiting_for("DISCONNECTED from rank %u, and has ignored BROKEN", number);
			else if (ignored[number])
				waiting_for("DISCONNECTED from rank %u, and has ignored %#x", number, ignored[number]);
			else
				waiting_for("DISCONNECTED from rank %u", number);
			must(dat_evd_wait(rank->adapter.connection_events, DAT_TIMEOUT_INFINITE, 1, &event,
					  &remaining));

			const struct channel *channel =
				find_channel(rank, event.event_data.connect_event_data.ep_handle);
			struct peer *peer = &rank->peers[channel->peer];

			if (event.event_number == DAT_CONNECTION_EVENT_DISCONNECTED && channel == peer->channel)
				peer->awaits_disconnect = false;
			else
				ignored[channel->peer] = event.event_number;
		}
	}
}

static void for_each_channel(const struct rank *rank, void (*action)(struct channel *))
{
	for (const struct peer *peer = rank->peers; peer < rank->peers + rank->job->ranks; peer++) {
		if (peer->channel)
			action(peer->channel);
		if (peer->refused)
			action(peer->refused);
	}
}

void end_connections(struct rank *rank)
{
	waiting_for("its receive regions to be freed");
	for_each_channel(rank, channel_free_receive_region);
	for (uint32_t number = 0; number < rank->job->ranks; number++) {
		if (number == rank->number)
			continue;
		waiting_for("dat_ep_disconnect from rank %u to return", number);
		must(dat_ep_disconnect(rank->peers[number].channel->ep, DAT_CLOSE_GRACEFUL_FLAG));
		rank->peers[number].awaits_disconnect = true;
	}
	await_disconnects(rank);
	waiting_for("its endpoints to be freed");
	for_each_channel(rank, channel_destroy);
}
