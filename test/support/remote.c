#include "test/support/remote.h"

#include "test/support/child.h"
#include "test/support/suite.h"

/* Both ends divide their buffers alike. Each area has room for the largest transfer and a guard. */
enum area {
	ATOMIC,
	WRITTEN,
	READ,
	ANNOUNCED,
	SENT,
	AREAS
};

enum {
	GUARD = 8,
	SEGMENTS = 3,
	ADDEND = 5,
	SWAPPED = 77,
};

void introduce_on(int channel, const struct side *side)
{
	struct introduction introduction = { .qualifier = side->qualifier, .buffer = side->buffer };

	memcpy(&introduction.address, address_of(side), sizeof(introduction.address));
	channel_send(channel, &introduction, sizeof(introduction));
}

void introduce(const struct side *side)
{
	introduce_on(PARENT_CHANNEL, side);
}

void tell_partner(void)
{
	channel_send(PARENT_CHANNEL, "", 1);
}

void await_partner(void)
{
	char byte;

	channel_receive(PARENT_CHANNEL, &byte, 1);
}

static size_t offset_of(const struct remote_end *end, enum area area)
{
	return area * (end->largest + GUARD);
}

static uint8_t *bytes_of(const struct remote_end *end, enum area area)
{
	return end->side->buffer.bytes + offset_of(end, area);
}

static struct remote_end open_end(void)
{
	struct remote_end end = { .side = open_side() };

	/* An emulated adapter is slow. */
	end.largest = provider_of(end.side)->uses_verbs ? 16 << 10 : 8 << 20;
	end.side->buffer = create_buffer(end.side, offset_of(&end, AREAS), ALL_RIGHTS);
	return end;
}

struct remote_end open_target(void)
{
	const struct remote_end target = open_end();

	start_listening(target.side);
	introduce(target.side);
	assert_ok(dat_cr_accept(expect_request(target.side), target.side->ep, 0, NULL));
	expect_connection_event(target.side, ESTABLISHED);
	return target;
}

struct remote_end open_initiator(void)
{
	struct remote_end initiator = open_end();
	struct introduction introduction;

	channel_receive(PARENT_CHANNEL, &introduction, sizeof(introduction));
	initiator.peer_buffer = introduction.buffer;
	assert_ok(try_connect_to(initiator.side->ep, (DAT_IA_ADDRESS_PTR)&introduction.address, introduction.qualifier,
				 DAT_TIMEOUT_INFINITE));
	expect_connection_event(initiator.side, ESTABLISHED);
	return initiator;
}

struct list {
	DAT_COUNT count;
	DAT_LMR_TRIPLET segments[SEGMENTS];
};

/* Two segments of size / divisor bytes and one with the rest; or one for all, if those would be empty. */
static struct list cut(const struct remote_end *end, enum area area, size_t size, size_t divisor)
{
	const struct buffer *buffer = &end->side->buffer;
	const size_t start = offset_of(end, area), part = size / divisor;

	if (part == 0)
		return (struct list){ 1, { local_segment(buffer, start, size) } };
	return (struct list){ SEGMENTS,
			      { local_segment(buffer, start, part), local_segment(buffer, start + part, part),
				local_segment(buffer, start + 2 * part, size - 2 * part) } };
}

static void fill_area(const struct remote_end *end, enum area area, size_t size)
{
	fill_pattern(bytes_of(end, area), size + 1, size + area);
}

static void clear_area(const struct remote_end *end, enum area area, size_t size)
{
	memset(bytes_of(end, area), 0, size + GUARD);
}

static bool has_arrived(const struct remote_end *end, enum area area, size_t size)
{
	return has_pattern(bytes_of(end, area), size, size + area) && bytes_are(bytes_of(end, area) + size, GUARD, 0);
}

static uint64_t *word_of(const struct remote_end *end)
{
	return (uint64_t *)(void *)bytes_of(end, ATOMIC);
}

void serve_round(const struct remote_end *target, size_t size, enum attitude attitude)
{
	const struct side *side = target->side;
	const bool announces = must_have(side, FEATURE_IMMEDIATE_DATA);
	struct list scatter = cut(target, SENT, size, 5);

	*word_of(target) = size;
	fill_area(target, READ, size);
	clear_area(target, WRITTEN, size);
	clear_area(target, ANNOUNCED, size);
	clear_area(target, SENT, size);
	if (announces)
		assert_ok(dat_ep_post_recv(side->ep, 0, NULL, cookie_of(ANNOUNCED), NO_FLAGS));
	assert_ok(dat_ep_post_recv(side->ep, scatter.count, scatter.segments, cookie_of(SENT), NO_FLAGS));
	tell_partner();

	if (attitude == SPINNING_ON_MEMORY)
		spin_until_changed(bytes_of(target, SENT) + size - 1, 0);
	if (attitude == ASLEEP)
		await_partner();
	if (attitude == SPINNING_ON_MEMORY || attitude == ASLEEP)
		assert_eventually(has_arrived(target, SENT, size));

	if (announces) {
		const DAT_EVENT announced =
			attitude == POLLING ? poll_event(side->recv_evd) : next_event(side->recv_evd);

		assert_int_equal(extension_of(&announced).val.immed.data, size);
		assert_true(has_arrived(target, ANNOUNCED, size));
	}

	const DAT_EVENT sent = attitude == POLLING ? poll_event(side->recv_evd) : next_event(side->recv_evd);

	assert_int_equal(sent.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
	assert_int_equal(sent.event_data.dto_completion_event_data.transfered_length, size);
	assert_true(has_arrived(target, WRITTEN, size));
	assert_true(has_arrived(target, SENT, size));
	if (has_feature(side, DAT_IB_ATTR_CMP_AND_SWAP))
		assert_int_equal(*word_of(target), SWAPPED);
	if (attitude != ASLEEP)
		await_partner();
}

static DAT_RMR_TRIPLET target_area(const struct remote_end *initiator, enum area area, size_t size)
{
	return remote_segment(&initiator->peer_buffer, offset_of(initiator, area), size);
}

static void drive_atomics(const struct remote_end *initiator, uint64_t start)
{
	const struct side *side = initiator->side;
	DAT_LMR_TRIPLET old = local_segment(&side->buffer, offset_of(initiator, ATOMIC), sizeof(uint64_t));
	const DAT_RMR_TRIPLET word = target_area(initiator, ATOMIC, sizeof(uint64_t));

	assert_ok(dat_ib_post_fetch_and_add(side->ep, ADDEND, &old, cookie_of(0), &word, NO_FLAGS));
	assert_moved(next_extension(side, side->request_evd, 0, DAT_IB_DTO_FETCH_ADD, DAT_IB_FETCH_AND_ADD), 8);
	assert_int_equal(*word_of(initiator), start);
	assert_ok(dat_ib_post_cmp_and_swap(side->ep, start + ADDEND, SWAPPED, &old, cookie_of(0), &word, NO_FLAGS));
	assert_moved(next_extension(side, side->request_evd, 0, DAT_IB_DTO_CMP_SWAP, DAT_IB_CMP_AND_SWAP), 8);
	assert_int_equal(*word_of(initiator), start + ADDEND);
}

static void drive_announced_write(const struct remote_end *initiator, size_t size)
{
	const struct side *side = initiator->side;
	struct list list = cut(initiator, ANNOUNCED, size, SIZE_MAX);
	DAT_RMR_TRIPLET remote = target_area(initiator, ANNOUNCED, size);

	assert_ok(dat_ib_post_rdma_write_immed(side->ep, 1, list.segments, cookie_of(0), &remote, size, NO_FLAGS));
	assert_moved(next_extension(side, side->request_evd, 0, DAT_IB_DTO_RDMA_WRITE_IMMED, DAT_IB_RDMA_WRITE_IMMED),
		     size);
}

/* Each operation completes before the next is posted, so none is carried along by another. */
void drive_round(const struct remote_end *initiator, size_t size)
{
	const struct side *side = initiator->side;
	struct list list = cut(initiator, WRITTEN, size, 3);
	DAT_RMR_TRIPLET remote = target_area(initiator, WRITTEN, size);

	fill_area(initiator, WRITTEN, size);
	fill_area(initiator, ANNOUNCED, size);
	fill_area(initiator, SENT, size);
	clear_area(initiator, READ, size);
	await_partner();

	assert_ok(dat_ep_post_rdma_write(side->ep, list.count, list.segments, cookie_of(WRITTEN), &remote, NO_FLAGS));
	assert_int_equal(expect_success(side->request_evd, WRITTEN).transfered_length, size);

	list = cut(initiator, READ, size, 4);
	remote = target_area(initiator, READ, size);
	assert_ok(dat_ep_post_rdma_read(side->ep, list.count, list.segments, cookie_of(READ), &remote, NO_FLAGS));
	assert_int_equal(expect_success(side->request_evd, READ).transfered_length, size);
	assert_true(has_arrived(initiator, READ, size));

	if (has_feature(side, DAT_IB_ATTR_CMP_AND_SWAP))
		drive_atomics(initiator, size);
	if (must_have(side, FEATURE_IMMEDIATE_DATA))
		drive_announced_write(initiator, size);

	list = cut(initiator, SENT, size, 3);
	assert_ok(dat_ep_post_send(side->ep, list.count, list.segments, cookie_of(SENT), NO_FLAGS));
	assert_int_equal(expect_success(side->request_evd, SENT).transfered_length, size);
	/* A completed send's memory is the program's again. */
	clear_area(initiator, SENT, size);
	tell_partner();
}

static const size_t sizes[] = { 1, 24, 100, 4097, 65537, (1 << 20) + 3 };

void serve_rounds(const struct remote_end *target, enum attitude attitude)
{
	for (size_t i = 0; i < COUNT_OF(sizes) && sizes[i] < target->largest; i++)
		serve_round(target, sizes[i], attitude);
	serve_round(target, target->largest, attitude);
}

void drive_rounds(const struct remote_end *initiator)
{
	for (size_t i = 0; i < COUNT_OF(sizes) && sizes[i] < initiator->largest; i++)
		drive_round(initiator, sizes[i]);
	drive_round(initiator, initiator->largest);
}

void leave_target(const struct remote_end *initiator)
{
	assert_ok(dat_ep_disconnect(initiator->side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(initiator->side, DISCONNECTED);
	await_partner();
}

void see_initiator_leave(const struct remote_end *target)
{
	expect_connection_event(target->side, DISCONNECTED);
	tell_partner();
}
