#include "test/model/lane.h"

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
	return ((size_t)area * DEPTH + number % DEPTH) * lane->largest;
}

size_t buffer_size(const struct lane *lane)
{
	return slot_offset(lane, AREAS, 0);
}

uint8_t *slot_bytes(const struct lane *lane, enum area area, uint32_t number)
{
	return lane->side.buffer.bytes + slot_offset(lane, area, number);
}

void describe_lane(const struct lane *lane)
{
	const struct history *history = &lane->history;

	fprintf(stderr,
		"lane %u: attempt %u, ending %u, requester %d, ender %d, shared %d; stage %u, has begun to end %d, "
		"requests %u of %u, messages %u of %u\n",
		lane->number, lane->plan.attempt, lane->plan.ending, lane->own->requests, lane->own->ends,
		lane->srq != NULL, history->stage, history->has_begun_to_end, history->requests_done,
		history->requests_posted, history->messages_arrived, lane->peer->messages);
}
