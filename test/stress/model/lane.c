#include "test/stress/model/lane.h"

#include <stdio.h>

DAT_DTO_COOKIE cookie_for(struct ticket ticket)
{
	return cookie_of((uint64_t)ticket.lane << 33 | (uint64_t)ticket.is_receive << 32 | ticket.number);
}

struct ticket ticket_of(DAT_DTO_COOKIE cookie)
{
	return (struct ticket){ (uint16_t)(cookie.as_64 >> 33), cookie.as_64 >> 32 & 1, (uint32_t)cookie.as_64 };
}

size_t slot_offset(const struct lane *lane, enum area area, uint32_t number)
{
	return ((size_t)area * DEPTH + number % DEPTH) * lane->plan.largest;
}

size_t buffer_size(uint32_t largest)
{
	return (size_t)AREAS * DEPTH * largest;
}

uint8_t *slot_bytes(const struct lane *lane, enum area area, uint32_t number)
{
	return lane->side.buffer.bytes + slot_offset(lane, area, number);
}

bool has_room_for_request(const struct lane *lane)
{
	return lane->history->requests_posted - lane->history->requests_done < DEPTH;
}

/* What the acceptor sends must not overtake its reply. */
bool has_turn(const struct lane *lane)
{
	return !lane->provider->requester_sends_first || lane->own->requests || lane->peer_history->stage >= CONNECTED;
}

bool has_credit(const struct lane *lane)
{
	if (!lane->provider->needs_receive_first)
		return true;
	if (lane->peer_history->has_srq)
		return lane->account->shared_messages_posted < lane->peer_account->shared_receives_ready;
	return lane->history->messages_posted < lane->peer_history->receives_ready;
}

/* Soft-iWARP fails a request that finds its socket closed, by either end. */
static bool may_meet_closed_socket(const struct lane *lane)
{
	return is_soft_iwarp(&lane->side) && (lane->peer_history->has_begun_to_end || lane->history->has_begun_to_end ||
					      lane->plan.attempt == HURRIED);
}

bool may_fail(const struct lane *lane)
{
	const enum ending ending = lane->plan.ending;

	return ending == WRONG_KEY || ending == SHORT_RECEIVE || ending == FREED_REGION ||
	       (ending == UNMAPPED_REGION && lane->is_soft) || lane->peer_account->has_left ||
	       may_meet_closed_socket(lane);
}

static void describe_end(const char *name, const struct role *role, const struct history *history, bool has_left)
{
	static const char *const stages[] = { "idle", "connecting", "connected", "ending", "ended" };

	fprintf(stderr,
		"    %s: %s%s%s%s%s%s%s, %s (%#x); requests %u of %u; messages: %u posted, %u succeeded, %u arrived\n",
		name, role->requests ? "requester" : "acceptor", role->ends ? ", ender" : "",
		history->has_srq ? ", SRQ" : "", history->has_begun_to_end ? ", has begun to end" : "",
		history->asked_gracefully ? ", asked gracefully" : "", history->had_error ? ", had an error" : "",
		has_left ? ", has left" : "", stages[history->stage], history->end, history->requests_done,
		history->requests_posted, history->messages_posted, history->messages_succeeded,
		history->messages_arrived);
}

void describe_lane(const struct lane *lane)
{
	static const char *const attempts[] = { "accepted", "rejected", "cancelled", "hurried" };
	static const char *const endings[ENDINGS] = {
		"orderly",    "graceful",      "abrupt",       "freed endpoint",  "wrong key",
		"seen write", "short receive", "freed region", "unmapped region",
	};

	fprintf(stderr, "  episode %u, lane %u: %s, %s\n", lane->episode, lane->number, attempts[lane->plan.attempt],
		endings[lane->plan.ending]);
	describe_end("here", lane->own, lane->history, lane->account->has_left);
	describe_end("peer", lane->peer, lane->peer_history, lane->peer_account->has_left);
}
