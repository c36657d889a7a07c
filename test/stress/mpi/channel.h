/* Packets on one endpoint, with credits for flow control. A packet is its data and then a trailer. */
#pragma once

#include "test/stress/mpi/adapter.h"

enum packet_kind {
	PACKET_EAGER,
	PACKET_REQUEST_TO_SEND,
	PACKET_CLEAR_TO_SEND,
	PACKET_FINISH,
	PACKET_CREDIT, /* It is always a send, and costs no credit. */
};

struct trailer {
	uint32_t size; /* Of the data. */
	uint16_t credits;
	uint8_t kind;
	uint8_t mark; /* The last byte. It differs from that of the ring's lap before. */
};

enum {
	SLOT_SIZE = 2048,
	MAX_EAGER_SIZE = SLOT_SIZE - sizeof(struct trailer),
	CREDITS = 8,
	/* A credit packet returns at least so many, which bounds how many can be on their way. */
	CREDIT_THRESHOLD = CREDITS / 2,
	/* One more is for the last credit packet, which may return fewer. */
	RECEIVE_DEPTH = CREDITS + CREDITS / CREDIT_THRESHOLD + 1,
	REQUEST_DEPTH = 16,
};

struct packet {
	enum packet_kind kind;
	const uint8_t *data;
	uint32_t size;
};

struct channel;

/* A cookie points to one of these. */
struct slot {
	struct channel *channel;
	bool is_receive;
	uint32_t index;
};

struct channel {
	const struct job *job;
	const struct adapter *adapter;
	uint32_t peer;
	DAT_EP_HANDLE ep;
	bool is_established;
	bool awaits_first_message;

	struct {
		uint8_t ring[CREDITS][SLOT_SIZE];
		uint8_t receives[RECEIVE_DEPTH][SLOT_SIZE];
	} in;
	uint8_t out[REQUEST_DEPTH][SLOT_SIZE];
	struct region in_region;
	struct region out_region;
	struct slot receive_slots[RECEIVE_DEPTH];
	struct slot request_slots[REQUEST_DEPTH];
	DAT_RMR_TRIPLET peer_ring;

	uint32_t credits;
	uint32_t credits_owed;
	uint32_t requests_posted;
	uint32_t requests_completed;
	uint32_t receives_completed;
	uint32_t ring_written;
	uint32_t ring_read;
};

/* Each packet but a credit goes to one of these, which may not send. */
typedef void packet_handler(void *context, uint32_t peer, const struct packet *packet);

/* With an endpoint that is not connected, and whose receives are posted. */
struct channel *channel_create(const struct adapter *adapter, const struct job *job, uint32_t peer);
DAT_RMR_TRIPLET channel_ring(const struct channel *channel);
void channel_free_receive_region(struct channel *channel);
void channel_destroy(struct channel *channel);

/* Whether there is a credit, and room for a packet and a write before it. */
bool channel_can_send(const struct channel *channel);
void channel_send(struct channel *channel, const struct packet *packet);
void channel_write(struct channel *channel, DAT_LMR_TRIPLET local, DAT_RMR_TRIPLET remote);
/* Sends a credit packet if at least so many are owed, and there is room. */
void channel_return_credits(struct channel *channel, uint32_t least);
bool channel_is_drained(const struct channel *channel);

/* For a completion with success. */
void channel_complete(const DAT_DTO_COMPLETION_EVENT_DATA *completion, packet_handler *handler, void *context);
/* Looks at the last byte of the ring's next slot. False if no packet is there. */
bool channel_poll_ring(struct channel *channel, packet_handler *handler, void *context);
