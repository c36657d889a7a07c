#include "test/support/scalable.h"

#include <sys/param.h>

void listen_for_lanes(struct side *side)
{
	DAT_RETURN status;

	/* Another process may take the qualifier while it is free. */
	do {
		start_listening(side);
		assert_ok(dat_psp_free(side->psp));
		status = datx_sep_listen(side->ia, side->qualifier, side->cr_evd, &side->psp);
	} while (DAT_GET_TYPE(status) == DAT_CONN_QUAL_IN_USE);
	assert_ok(status);
}

struct side *open_lane_listener(void)
{
	struct side *side = open_side();

	listen_for_lanes(side);
	return side;
}

struct side *new_lane(const struct side *side)
{
	struct side *lane = sibling_of(side);

	lane->buffer = create_buffer(side, (size_t)SLOT_COUNT * SLOT_SIZE, ALL_RIGHTS);
	return lane;
}

struct scalable *join_lanes(const struct side *side, DAT_COUNT count, struct side *const lanes[])
{
	struct scalable *scalable = scratch(sizeof(*scalable));
	DAT_EP_HANDLE handles[DATX_MAX_LANES];

	scalable->whole = memcpy(scratch(sizeof(*side)), side, sizeof(*side));
	scalable->count = count;
	for (DAT_COUNT i = 0; i < count; i++) {
		scalable->lanes[i] = lanes[i];
		handles[i] = lanes[i]->ep;
	}
	assert_ok(datx_sep_create(side->connect_evd, count, handles, &scalable->whole->ep));
	return scalable;
}

struct scalable *create_scalable(const struct side *side, DAT_COUNT count)
{
	struct side *lanes[DATX_MAX_LANES];

	for (DAT_COUNT i = 0; i < count; i++)
		lanes[i] = new_lane(side);
	return join_lanes(side, count, lanes);
}

void free_scalable(const struct scalable *scalable)
{
	assert_ok(datx_sep_free(scalable->whole->ep));
	for (DAT_COUNT i = 0; i < scalable->count; i++) {
		assert_ok(dat_ep_free(scalable->lanes[i]->ep));
		assert_ok(dat_lmr_free(scalable->lanes[i]->buffer.lmr));
	}
}

DAT_RETURN try_connect_lanes(const struct scalable *client, const struct side *server, DAT_TIMEOUT timeout)
{
	return datx_sep_connect(client->whole->ep, address_of(server), server->qualifier, timeout, 0, NULL);
}

DAT_CR_HANDLE expect_lanes_request(const struct side *server, DAT_COUNT count)
{
	const DAT_EVENT event = expect_event(server->cr_evd, DAT_CONNECTION_REQUEST_EVENT);

	assert_int_equal(event.event_extension_data[0], count);
	return event.event_data.cr_arrival_event_data.cr_handle;
}

DAT_CONNECTION_EVENT_DATA expect_established_at(struct place place, const struct scalable *scalable, DAT_COUNT agreed)
{
	const DAT_EVENT event = expect_event_at(place, scalable->whole->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);

	assert_ptr_equal(event.event_data.connect_event_data.ep_handle, scalable->whole->ep);
	assert_int_equal(event.event_extension_data[0], agreed);
	return event.event_data.connect_event_data;
}

void connect_lanes(const struct scalable *client, const struct scalable *server)
{
	assert_ok(try_connect_lanes(client, server->whole, DAT_TIMEOUT_INFINITE));
	assert_ok(datx_sep_accept(server->whole->ep, expect_lanes_request(server->whole, client->count), 0, NULL));
	expect_established(client, MIN(client->count, server->count));
	expect_established(server, MIN(client->count, server->count));
}

void assert_lanes_work(const struct scalable *client, const struct scalable *server)
{
	for (DAT_COUNT i = 0; i < MIN(client->count, server->count); i++)
		assert_connection_works(client->lanes[i], server->lanes[i]);
}

struct lane_header lane_header(uint8_t number, const uint8_t *token)
{
	struct lane_header header = { .mark = { 'D', 'A', 'P', 'L', 'L', 'N' }, .version = 1, .number = number };

	if (token)
		memcpy(header.token, token, sizeof(header.token));
	return header;
}

struct lane_header read_lane_header(const void *data, DAT_COUNT size, uint8_t number)
{
	require(size >= (DAT_COUNT)sizeof(struct lane_header));

	const struct lane_header header = lane_header(number, ((const struct lane_header *)data)->token);

	assert_memory_equal(data, &header, sizeof(header));
	return header;
}
