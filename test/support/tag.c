#include "test/support/tag.h"

#include <inttypes.h>

struct side *open_tagged_side(const DATX_TAGQ_ATTR *attr)
{
	struct side *side = open_listening_side();

	need_segments(side, 2);
	assert_true(has_feature(side, DATX_ATTR_TAGS));
	assert_ok(dat_ep_free(side->ep));
	side->buffer = create_buffer(side, (size_t)AREA_COUNT * LONG_SIZE, ALL_RIGHTS);
	assert_ok(datx_tagq_create(side->pz, side->recv_evd, attr, &side->tagq));
	add_tagged_ep(side, MAX_SENDS);
	return side;
}

void add_tagged_ep(struct side *side, DAT_COUNT max_sends)
{
	assert_ok(datx_tag_ep_create(side->tagq, side->connect_evd, max_sends, &side->ep));
}

struct side *tagged_sibling_of(const struct side *side)
{
	struct side *sibling = scratch(sizeof(*sibling));

	*sibling = *side;
	add_tagged_ep(sibling, MAX_SENDS);
	return sibling;
}

uint8_t *area(const struct side *side, uint64_t n)
{
	return side->buffer.bytes + n % AREA_COUNT * LONG_SIZE;
}

DATX_BUFFER tag_buffer(const struct side *side, uint64_t n, size_t size)
{
	return (DATX_BUFFER){ side->buffer.lmr, area(side, n), (DAT_SEG_LENGTH)size };
}

static void send_filled(const struct side *side, uint64_t n, uint64_t tag, size_t size, DAT_BOOLEAN until_matched)
{
	const DATX_BUFFER from = tag_buffer(side, n, size);

	fill_pattern(from.address, size, n);
	assert_ok(datx_tag_send(side->ep, &from, tag, until_matched, cookie_of(n), NO_FLAGS));
}

void send_tagged(const struct side *side, uint64_t n, uint64_t tag, size_t size)
{
	send_filled(side, n, tag, size, DAT_FALSE);
}

void send_until_matched(const struct side *side, uint64_t n, uint64_t tag, size_t size)
{
	send_filled(side, n, tag, size, DAT_TRUE);
}

void receive_tagged(const struct side *side, uint64_t n, DATX_MATCH match)
{
	const DATX_BUFFER to = tag_buffer(side, n, LONG_SIZE);

	memset(to.address, 0, LONG_SIZE);
	assert_ok(datx_tag_recv(side->tagq, &to, &match, cookie_of(n)));
}

struct tag_event tag_event_of(const DAT_EVENT *event)
{
	struct tag_event tagged = { .transfer = event->event_data.dto_completion_event_data,
				    .is_send = event->event_number == DATX_TAG_SEND_EVENT };

	require(tagged.is_send || event->event_number == DATX_TAG_RECV_EVENT);
	assert_int_equal(tagged.transfer.operation, tagged.is_send ? DAT_DTO_SEND : DAT_DTO_RECEIVE);
	memcpy(&tagged.info, event->event_extension_data, sizeof(tagged.info));
	assert_int_equal(tagged.info.claim, 0);
	return tagged;
}

struct tag_event expect_tag_event_at(struct place place, const struct side *side, bool is_send, uint64_t n,
				     DAT_DTO_COMPLETION_STATUS status)
{
	const DAT_EVENT event =
		expect_event_at(place, side->recv_evd, is_send ? DATX_TAG_SEND_EVENT : DATX_TAG_RECV_EVENT);
	const struct tag_event tagged = tag_event_of(&event);

	if (tagged.transfer.user_cookie.as_64 != n || tagged.transfer.status != status)
		fail_at(place, "operation %" PRIu64 " has ended with status %d, expected %" PRIu64 " with %d",
			tagged.transfer.user_cookie.as_64, tagged.transfer.status, n, status);
	return tagged;
}

DATX_TAG_INFO expect_received_at(struct place place, const struct side *side, uint64_t n, uint64_t sent, size_t size)
{
	const struct tag_event event = expect_tag_event_at(place, side, false, n, DAT_DTO_SUCCESS);

	if (event.info.length != size || event.transfer.transfered_length != size)
		fail_at(place, "the message has %u bytes, expected %zu", event.info.length, size);
	if (!has_pattern(area(side, n), size, sent) || !bytes_are(area(side, n) + size, LONG_SIZE - size, 0))
		fail_at(place, "the buffer does not hold just message %" PRIu64, sent);
	assert_ptr_equal(event.transfer.ep_handle, event.info.source);
	return event.info;
}

DATX_TAG_INFO await_held(const struct side *side, DATX_MATCH match, bool claims)
{
	DATX_TAG_INFO info;

	assert_eventually(datx_tag_probe(side->tagq, &match, claims ? DAT_TRUE : DAT_FALSE, &info) == DAT_SUCCESS);
	return info;
}
