/* Posting random work, and noting what it should give. */
#include "test/stress/model/lane.h"
#include "test/support/window.h"

#include <sys/param.h>

/* A request, before it is posted. */
struct draft {
	struct request request;
	DAT_DTO_COOKIE cookie;
	DAT_COMPLETION_FLAGS flags;
	DAT_COUNT count;
	DAT_LMR_TRIPLET segments[2];
};

static struct draft draft_request(const struct lane *lane, unsigned int operation, uint32_t size, uint64_t *dice)
{
	const struct history *history = lane->history;
	const uint32_t number = history->requests_posted, cut = size < 2 ? 0 : draw(dice, 2) * draw(dice, size);
	const size_t offset = slot_offset(lane, FOR_REQUESTS, number);
	/* The last free slot must ask for a completion, or none might ever come. */
	const bool suppressed = draw(dice, 2) && number - history->requests_done < DEPTH - 1;
	const bool is_whole = cut == 0 || operation == DAT_DTO_RDMA_READ || operation == DAT_IB_DTO_FETCH_ADD;
	const bool has_key = operation != DAT_DTO_SEND && operation != DAT_DTO_BIND_MW && size > 0;
	const enum outcome outcome = has_key && lane->peer_history->freed_region ? MUST_FAIL : MAY_SUCCEED;

	return (struct draft){
		.request = { .operation = operation, .size = size, .outcome = outcome, .suppressed = suppressed },
		.cookie = cookie_for((struct ticket){ (uint16_t)lane->number, false, number }),
		.flags = suppressed ? SUPPRESS : NO_FLAGS,
		.count = is_whole ? size > 0 : 2,
		.segments = { local_segment(&lane->side.buffer, offset, is_whole ? size : cut),
			      local_segment(&lane->side.buffer, offset + cut, size - cut) },
	};
}

static DAT_RMR_TRIPLET peer_slot(const struct lane *lane, enum area area, uint32_t number, uint32_t size)
{
	return remote_segment(&lane->peer_history->buffer, slot_offset(lane, area, number), size);
}

static uint8_t *next_slot(const struct lane *lane)
{
	return slot_bytes(lane, FOR_REQUESTS, lane->history->requests_posted);
}

/* The peer's disconnect closes the queue a little before its event comes. */
static bool record(struct lane *lane, const struct draft *draft, DAT_RETURN status)
{
	struct history *history = lane->history;

	if (DAT_GET_TYPE(status) == DAT_INVALID_STATE && ep_state(&lane->side) != DAT_EP_STATE_CONNECTED) {
		history->has_begun_to_end = true;
		return false;
	}
	assert_ok(status);
	history->requests[history->requests_posted++ % DEPTH] = draft->request;
	return true;
}

/* A slot of the peer's is written again only DEPTH writes later, when any read of it has completed. */
static bool post_any_write(struct lane *lane, struct draft draft, uint64_t pattern)
{
	struct history *history = lane->history;
	const DAT_RMR_TRIPLET remote =
		peer_slot(lane, FOR_THE_PEERS_WRITES, history->writes_posted++, draft.request.size);
	DAT_RETURN status;

	fill_pattern(next_slot(lane), draft.request.size, pattern);
	draft.request.expected = pattern;
	draft.request.write_number = history->writes_posted;
	history->last_write = draft.request;
	if (draft.request.operation == DAT_DTO_RDMA_WRITE)
		status = dat_ep_post_rdma_write(lane->side.ep, draft.count, draft.segments, draft.cookie, &remote,
						draft.flags);
	else
		status = dat_ib_post_rdma_write_immed(lane->side.ep, draft.count, draft.segments, draft.cookie, &remote,
						      (uint32_t)pattern, draft.flags);
	return record(lane, &draft, status);
}

static bool post_message(struct lane *lane, uint64_t *dice)
{
	const uint32_t number = lane->history->messages_posted++;
	const struct message message = message_of(lane->own, number, lane->plan.largest);

	lane->account->shared_messages_posted += lane->peer_history->has_srq;
	if (message.is_announced_write)
		return post_any_write(lane, draft_request(lane, DAT_IB_DTO_RDMA_WRITE_IMMED, message.size, dice),
				      message.pattern);

	struct draft draft = draft_request(lane, DAT_DTO_SEND, message.size, dice);

	if (number == lane->peer->short_receive)
		draft.request.outcome = MUST_FAIL;
	fill_pattern(next_slot(lane), message.size, message.pattern);
	return record(lane, &draft,
		      dat_ep_post_send(lane->side.ep, draft.count, draft.segments, draft.cookie, draft.flags));
}

static bool read_last_write(struct lane *lane, uint64_t *dice)
{
	const struct request *write = &lane->history->last_write;
	const DAT_RMR_TRIPLET remote =
		peer_slot(lane, FOR_THE_PEERS_WRITES, lane->history->writes_posted - 1, write->size);
	struct draft draft = draft_request(lane, DAT_DTO_RDMA_READ, write->size, dice);

	memset(next_slot(lane), 0, write->size);
	draft.request.expected = write->expected;
	return record(
		lane, &draft,
		dat_ep_post_rdma_read(lane->side.ep, draft.count, draft.segments, draft.cookie, &remote, draft.flags));
}

static bool add_one(struct lane *lane, uint64_t *dice)
{
	const DAT_RMR_TRIPLET remote = peer_slot(lane, FOR_THE_PEERS_WORDS, COUNTER, sizeof(uint64_t));
	struct draft draft = draft_request(lane, DAT_IB_DTO_FETCH_ADD, sizeof(uint64_t), dice);

	draft.request.expected = lane->history->adds_posted++;
	return record(lane, &draft,
		      dat_ib_post_fetch_and_add(lane->side.ep, 1, draft.segments, draft.cookie, &remote, draft.flags));
}

static bool move_window(struct lane *lane, uint64_t *dice)
{
	const struct draft draft = draft_request(lane, DAT_DTO_BIND_MW, 0, dice);
	const DAT_LMR_TRIPLET segment = local_segment(lane->window_buffer, 0, 1 + draw(dice, SLOT_COUNT * SLOT_SIZE));
	DAT_RMR_CONTEXT key;

	return record(lane, &draft,
		      dat_rmr_bind(lane->window, lane->window_buffer->lmr, &segment, REMOTE_RIGHTS, DAT_VA_TYPE_VA,
				   lane->side.ep, draft.cookie, draft.flags, &key));
}

bool post_random_request(struct lane *lane, uint64_t *dice)
{
	const struct history *history = lane->history;
	const uint32_t choice = draw(dice, 10);
	/* A write may land while an earlier read still waits for its data, and then both are flushed. */
	const bool may_fetch = lane->plan.ending != SEEN_WRITE || !lane->own->ends;

	if (!has_room_for_request(lane))
		return false;
	if (choice < 5 && history->messages_posted < lane->own->messages && has_credit(lane))
		return post_message(lane, dice);
	if (choice == 5 && lane->window)
		return move_window(lane, dice);
	if (choice == 6 && may_fetch && has_feature(&lane->side, DAT_IB_ATTR_FETCH_AND_ADD))
		return add_one(lane, dice);
	if (choice % 2 && may_fetch && history->writes_posted > 0)
		return read_last_write(lane, dice);

	const uint32_t size = draw_size(dice, lane->plan.largest), pattern = draw(dice, UINT32_MAX);

	return post_any_write(lane, draft_request(lane, DAT_DTO_RDMA_WRITE, size, dice), pattern);
}

void fill_request_queue(struct lane *lane, uint64_t *dice)
{
	while (has_room_for_request(lane)) {
		const uint32_t pattern = draw(dice, UINT32_MAX);

		require(post_any_write(lane, draft_request(lane, DAT_DTO_RDMA_WRITE, lane->plan.largest, dice),
				       pattern));
	}
}

void post_with_wrong_key(struct lane *lane)
{
	uint64_t dice = 0;
	struct draft draft = draft_request(lane, DAT_DTO_RDMA_WRITE, 1, &dice);
	DAT_RMR_TRIPLET remote = peer_slot(lane, FOR_THE_PEERS_WRITES, 0, 1);

	remote.rmr_context = ~remote.rmr_context;
	draft.request.suppressed = false;
	draft.request.outcome = MUST_FAIL;
	record(lane, &draft, dat_ep_post_rdma_write(lane->side.ep, 1, draft.segments, draft.cookie, &remote, NO_FLAGS));
}

void post_flag(struct lane *lane, uint64_t *dice)
{
	struct draft draft = draft_request(lane, DAT_DTO_RDMA_WRITE, sizeof(uint64_t), dice);
	const DAT_RMR_TRIPLET remote = peer_slot(lane, FOR_THE_PEERS_WORDS, FLAG, sizeof(uint64_t));

	fill_pattern(next_slot(lane), sizeof(uint64_t), FIXED_PATTERN);
	lane->history->posted_flag = true;
	record(lane, &draft,
	       dat_ep_post_rdma_write(lane->side.ep, draft.count, draft.segments, draft.cookie, &remote, draft.flags));
}

void post_to_unmapped_region(struct lane *lane, uint64_t *dice)
{
	const uint32_t size = 1 + draw_size(dice, MIN(lane->plan.largest, UNMAPPABLE_SIZE) - 1);
	const bool reads = draw(dice, 2);
	struct draft draft = draft_request(lane, reads ? DAT_DTO_RDMA_READ : DAT_DTO_RDMA_WRITE, size, dice);
	const DAT_RMR_TRIPLET remote = remote_segment(&lane->peer_history->unmappable, 0, size);

	memset(next_slot(lane), 0, size);
	draft.request.expected = FIXED_PATTERN;
	draft.request.suppressed = false;
	draft.request.outcome = DEPENDS_ON_PINNING;
	lane->history->posted_access = true;
	record(lane, &draft,
	       (reads ? dat_ep_post_rdma_read : dat_ep_post_rdma_write)(lane->side.ep, draft.count, draft.segments,
									draft.cookie, &remote, NO_FLAGS));
}

bool post_next_receive(struct lane *lane)
{
	struct history *history = lane->history;
	const uint32_t number = history->receives_posted, largest = lane->plan.largest;
	const uint32_t size =
		number == lane->own->short_receive ? message_of(lane->peer, number, largest).size - 1 : largest;
	DAT_LMR_TRIPLET local = local_segment(&lane->side.buffer, slot_offset(lane, FOR_RECEIVES, number), size);

	if (lane->srq || number - history->receives_done == DEPTH)
		return false;
	history->receives_posted++;
	assert_ok(dat_ep_post_recv(lane->side.ep, size > 0, &local,
				   cookie_for((struct ticket){ (uint16_t)lane->number, true, number }), NO_FLAGS));
	history->receives_ready++;
	return true;
}
