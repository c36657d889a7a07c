#include "test/stress/mpi/channel.h"

#include <string.h>

enum {
	/* A large write, a packet, and its last byte. */
	MAX_REQUESTS_PER_STEP = 3,
	FREED_BYTE = 0xfd,
};

static void post_receive(struct channel *channel, uint32_t index)
{
	DAT_LMR_TRIPLET local = { (uintptr_t)channel->in.receives[index], SLOT_SIZE, channel->in_region.local_key };

	must(dat_ep_post_recv(channel->ep, 1, &local, (DAT_DTO_COOKIE){ .as_ptr = &channel->receive_slots[index] },
			      DAT_COMPLETION_DEFAULT_FLAG));
}

struct channel *channel_create(const struct adapter *adapter, const struct job *job, uint32_t peer)
{
	struct channel *channel = map_memory(adapter, sizeof(*channel));
	DAT_EVD_HANDLE completions = adapter->completions[peer % adapter->completion_evds];
	DAT_EP_ATTR attr = {
		.service_type = DAT_SERVICE_TYPE_RC,
		.max_message_size = SLOT_SIZE,
		.max_recv_dtos = RECEIVE_DEPTH,
		.max_request_dtos = REQUEST_DEPTH,
		.max_recv_iov = 1,
		.max_request_iov = 1,
	};

	channel->adapter = adapter;
	channel->job = job;
	channel->peer = peer;
	channel->credits = CREDITS;
	channel->in_region = register_memory(adapter, &channel->in, sizeof(channel->in));
	channel->out_region = register_memory(adapter, channel->out, sizeof(channel->out));
	must(dat_ep_create(adapter->ia, adapter->pz, completions, completions, adapter->connection_events, &attr,
			   &channel->ep));
	for (uint32_t i = 0; i < REQUEST_DEPTH; i++)
		channel->request_slots[i] = (struct slot){ channel, false, i };
	for (uint32_t i = 0; i < RECEIVE_DEPTH; i++) {
		channel->receive_slots[i] = (struct slot){ channel, true, i };
		post_receive(channel, i);
	}
	return channel;
}

DAT_RMR_TRIPLET channel_ring(const struct channel *channel)
{
	return (DAT_RMR_TRIPLET){ (uintptr_t)channel->in.ring, sizeof(channel->in.ring),
				  channel->in_region.remote_key };
}

void channel_free_receive_region(struct channel *channel)
{
	must(dat_lmr_free(channel->in_region.lmr));
	memset(&channel->in, FREED_BYTE, sizeof(channel->in));
}

void channel_destroy(struct channel *channel)
{
	const uint8_t *freed = (const uint8_t *)&channel->in;

	must(dat_ep_free(channel->ep));
	must(dat_lmr_free(channel->out_region.lmr));
	if (freed[0] != FREED_BYTE || memcmp(freed, freed + 1, sizeof(channel->in) - 1) != 0)
		fail("the receive region for rank %u changed after it was freed", channel->peer);
	unmap_memory(channel->adapter, channel, sizeof(*channel));
}

static bool has_room(const struct channel *channel)
{
	return channel->is_established && !channel->awaits_first_message &&
	       channel->requests_posted - channel->requests_completed + MAX_REQUESTS_PER_STEP <= REQUEST_DEPTH;
}

bool channel_can_send(const struct channel *channel)
{
	return channel->credits > 0 && has_room(channel);
}

bool channel_is_drained(const struct channel *channel)
{
	return channel->requests_completed == channel->requests_posted;
}

static DAT_DTO_COOKIE next_cookie(struct channel *channel)
{
	return (DAT_DTO_COOKIE){ .as_ptr = &channel->request_slots[channel->requests_posted++ % REQUEST_DEPTH] };
}

void channel_write(struct channel *channel, DAT_LMR_TRIPLET local, DAT_RMR_TRIPLET remote)
{
	must(dat_ep_post_rdma_write(channel->ep, 1, &local, next_cookie(channel), &remote,
				    DAT_COMPLETION_DEFAULT_FLAG));
}

static uint8_t mark_of(uint32_t ring_position)
{
	return (uint8_t)(ring_position / CREDITS % UINT8_MAX + 1);
}

/* The bytes end so far before the end of the peer's next slot. */
static void write_to_ring(struct channel *channel, const uint8_t *bytes, uint32_t size, uint32_t gap)
{
	const uint32_t offset = (channel->ring_written % CREDITS + 1) * SLOT_SIZE - gap - size;

	channel_write(
		channel, (DAT_LMR_TRIPLET){ (uintptr_t)bytes, size, channel->out_region.local_key },
		(DAT_RMR_TRIPLET){ channel->peer_ring.virtual_address + offset, size, channel->peer_ring.rmr_context });
}

void channel_send(struct channel *channel, const struct packet *packet)
{
	const bool is_credit = packet->kind == PACKET_CREDIT;
	const bool is_write = channel->job->write_ring && !is_credit;
	const bool is_split = is_write && channel->job->separate_last_byte;
	const struct trailer trailer = { packet->size, (uint16_t)channel->credits_owed, (uint8_t)packet->kind,
					 mark_of(channel->ring_written) };
	const uint32_t size = packet->size + (uint32_t)sizeof(trailer);
	/* The slot of the last request that reads it. */
	uint8_t *bytes = channel->out[(channel->requests_posted + is_split) % REQUEST_DEPTH];

	if (packet->size > 0)
		memcpy(bytes, packet->data, packet->size);
	memcpy(bytes + packet->size, &trailer, sizeof(trailer));
	channel->credits_owed = 0;
	channel->credits -= !is_credit;
	if (is_split) {
		write_to_ring(channel, bytes, size - 1, 1);
		write_to_ring(channel, bytes + size - 1, 1, 0);
	} else if (is_write) {
		write_to_ring(channel, bytes, size, 0);
	} else {
		DAT_LMR_TRIPLET local = { (uintptr_t)bytes, size, channel->out_region.local_key };

		must(dat_ep_post_send(channel->ep, 1, &local, next_cookie(channel), DAT_COMPLETION_DEFAULT_FLAG));
	}
	channel->ring_written += is_write;
}

void channel_return_credits(struct channel *channel, uint32_t least)
{
	if (channel->credits_owed >= least && has_room(channel))
		channel_send(channel, &(struct packet){ .kind = PACKET_CREDIT });
}

/* It ends so many bytes into the slot. Returns its whole size. */
static uint32_t take_packet(struct channel *channel, const uint8_t *slot, uint32_t end, packet_handler *handler,
			    void *context)
{
	struct trailer trailer;

	if (end < sizeof(trailer) || end > SLOT_SIZE)
		fail("a receive from rank %u has the length %u", channel->peer, end);

	const uint32_t data_end = end - (uint32_t)sizeof(trailer);

	memcpy(&trailer, slot + data_end, sizeof(trailer));
	if (trailer.size > data_end || trailer.kind > PACKET_CREDIT || channel->credits + trailer.credits > CREDITS)
		fail("a packet from rank %u has a bad trailer: size %u, kind %u, %u credits", channel->peer,
		     trailer.size, trailer.kind, trailer.credits);
	channel->credits += trailer.credits;
	if (trailer.kind != PACKET_CREDIT) {
		handler(context, channel->peer,
			&(struct packet){ trailer.kind, slot + data_end - trailer.size, trailer.size });
		channel->credits_owed++;
	}
	return trailer.size + (uint32_t)sizeof(trailer);
}

void channel_complete(const DAT_DTO_COMPLETION_EVENT_DATA *completion, packet_handler *handler, void *context)
{
	const struct slot *slot = completion->user_cookie.as_ptr;
	struct channel *channel = slot->channel;
	const uint32_t expected = slot->is_receive ? channel->receives_completed++ % RECEIVE_DEPTH
						   : channel->requests_completed++ % REQUEST_DEPTH;

	if (slot->index != expected || completion->ep_handle != channel->ep)
		fail("a completion for rank %u is out of order, or names another endpoint", channel->peer);
	if (!slot->is_receive)
		return;

	const uint32_t length = completion->transfered_length;

	if (take_packet(channel, channel->in.receives[slot->index], length, handler, context) != length)
		fail("a receive from rank %u has the length %u, which is not its packet's", channel->peer, length);
	post_receive(channel, slot->index);
	channel->awaits_first_message = false;
}

bool channel_poll_ring(struct channel *channel, packet_handler *handler, void *context)
{
	const uint8_t *slot = channel->in.ring[channel->ring_read % CREDITS];

	/* Acquire, so that the rest of the packet is read after its last byte. */
	if (__atomic_load_n(&slot[SLOT_SIZE - 1], __ATOMIC_ACQUIRE) != mark_of(channel->ring_read))
		return false;
	take_packet(channel, slot, SLOT_SIZE, handler, context);
	channel->ring_read++;
	return true;
}
