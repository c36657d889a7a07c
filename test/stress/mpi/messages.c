#include "test/stress/mpi/messages.h"

#include "test/stress/mpi/connections.h"
#include "test/stress/mpi/payload.h"

#include <sched.h>
#include <string.h>

static void deliver(struct rank *rank, uint32_t source, const uint8_t *bytes, uint32_t size)
{
	const struct payload payload =
		payload_of(rank->job->seed, source, rank->number, rank->peers[source].received++);

	payload_check(&payload, bytes, size);
}

static void handle_packet(void *context, uint32_t source, const struct packet *packet)
{
	struct rank *rank = context;
	struct peer *peer = &rank->peers[source];

	if (packet->kind == PACKET_EAGER && peer->incoming == RENDEZVOUS_NONE) {
		deliver(rank, source, packet->data, packet->size);
	} else if (packet->kind == PACKET_REQUEST_TO_SEND && peer->incoming == RENDEZVOUS_NONE &&
		   packet->size == sizeof(peer->incoming_size)) {
		memcpy(&peer->incoming_size, packet->data, packet->size);
		peer->incoming = RENDEZVOUS_REQUESTED;
	} else if (packet->kind == PACKET_CLEAR_TO_SEND && peer->outgoing == RENDEZVOUS_REQUESTED &&
		   packet->size == sizeof(peer->target)) {
		memcpy(&peer->target, packet->data, packet->size);
		peer->outgoing = RENDEZVOUS_CLEARED;
	} else if (packet->kind == PACKET_FINISH && peer->incoming == RENDEZVOUS_CLEARED) {
		/* The write was posted before this packet, so it has landed. */
		deliver(rank, source, peer->incoming_buffer.bytes, peer->incoming_size);
		cache_release(&rank->cache, &peer->incoming_buffer);
		peer->incoming = RENDEZVOUS_NONE;
	} else {
		fail("rank %u has sent an unexpected packet of kind %u and %u bytes", source, packet->kind,
		     packet->size);
	}
}

static void handle_completion(struct rank *rank, const DAT_DTO_COMPLETION_EVENT_DATA *completion)
{
	const struct slot *slot = completion->user_cookie.as_ptr;
	const struct channel *channel = slot->channel;

	if (completion->status == DAT_DTO_SUCCESS) {
		channel_complete(completion, handle_packet, rank);
		return;
	}
	/* A refused endpoint's receives are flushed. If any other's are, its connection event fails the job. */
	if (completion->status != DAT_DTO_ERR_FLUSHED || channel->is_established)
		fail("a %s for rank %u has failed with status %u", slot->is_receive ? "receive" : "request",
		     channel->peer, completion->status);
}

static void clear_to_send(struct rank *rank, struct peer *peer)
{
	struct buffer *buffer = &peer->incoming_buffer;

	cache_acquire(&rank->cache, buffer);

	const DAT_RMR_TRIPLET target = { (uintptr_t)buffer->bytes, peer->incoming_size, buffer->region.remote_key };

	channel_send(peer->channel, &(struct packet){ PACKET_CLEAR_TO_SEND, (const uint8_t *)&target, sizeof(target) });
	peer->incoming = RENDEZVOUS_CLEARED;
}

void progress(struct rank *rank)
{
	bool found = poll_connections(rank);

	for (uint32_t i = 0; i < rank->adapter.completion_evds; i++)
		for (DAT_EVENT event; dequeue(rank->adapter.completions[i], &event); found = true)
			handle_completion(rank, &event.event_data.dto_completion_event_data);
	for (struct peer *peer = rank->peers; peer < rank->peers + rank->job->ranks; peer++) {
		if (!peer->channel)
			continue;
		while (rank->job->write_ring && channel_poll_ring(peer->channel, handle_packet, rank))
			found = true;
		if (peer->incoming == RENDEZVOUS_REQUESTED && channel_can_send(peer->channel))
			clear_to_send(rank, peer);
		channel_return_credits(peer->channel, CREDIT_THRESHOLD);
	}
	if (!found)
		sched_yield();
}

static struct channel *await_credit(struct rank *rank, uint32_t destination)
{
	struct channel *channel = rank->peers[destination].channel;

	waiting_for("a credit from rank %u, or room in the queue to it", destination);
	while (!channel_can_send(channel))
		progress(rank);
	return channel;
}

void await_requests(struct rank *rank, uint32_t peer)
{
	waiting_for("its requests to rank %u to complete", peer);
	while (!channel_is_drained(rank->peers[peer].channel))
		progress(rank);
}

static void send_eagerly(struct rank *rank, uint32_t destination, const struct payload *payload)
{
	uint8_t data[MAX_EAGER_SIZE];

	payload_fill(payload, data);
	channel_send(await_credit(rank, destination), &(struct packet){ PACKET_EAGER, data, payload->size });
}

static void send_by_rendezvous(struct rank *rank, uint32_t destination, const struct payload *payload)
{
	struct peer *peer = &rank->peers[destination];
	struct buffer *buffer = &rank->outgoing_buffer;

	cache_acquire(&rank->cache, buffer);
	payload_fill(payload, buffer->bytes);
	channel_send(
		await_credit(rank, destination),
		&(struct packet){ PACKET_REQUEST_TO_SEND, (const uint8_t *)&payload->size, sizeof(payload->size) });
	peer->outgoing = RENDEZVOUS_REQUESTED;
	waiting_for("rank %u to clear message %u", destination, payload->number);
	while (peer->outgoing != RENDEZVOUS_CLEARED)
		progress(rank);

	struct channel *channel = await_credit(rank, destination);

	channel_write(channel, (DAT_LMR_TRIPLET){ (uintptr_t)buffer->bytes, payload->size, buffer->region.local_key },
		      peer->target);
	channel_send(channel, &(struct packet){ .kind = PACKET_FINISH });
	peer->outgoing = RENDEZVOUS_NONE;
	await_requests(rank, destination);
	cache_release(&rank->cache, buffer);
}

void send_message(struct rank *rank, uint32_t destination)
{
	const struct payload payload =
		payload_of(rank->job->seed, rank->number, destination, rank->peers[destination].sent++);

	(payload.size <= MAX_EAGER_SIZE ? send_eagerly : send_by_rendezvous)(rank, destination, &payload);
}

void await_messages(struct rank *rank, uint32_t source, uint32_t count)
{
	for (uint32_t next; (next = rank->peers[source].received) < count;) {
		waiting_for("message %u from rank %u", next, source);
		while (rank->peers[source].received == next)
			progress(rank);
	}
}
