/*
 * What an InfiniBand adapter, and the old library on it, would let a program rely on. The model can go on after a
 * breach of these, so one run names every rule that is broken. The test fails after its last round.
 */
#pragma once

#include "test/stress/model/lane.h"

enum rule {
	SUCCESS_NEEDS_A_RECEIVE,
	SUCCESS_NEEDS_ROOM_AND_RIGHTS,
	SUCCESSFUL_MESSAGE_ARRIVES,
	SUCCESSFUL_WRITE_LANDS,
	SEEN_WRITE_IS_NOT_FLUSHED,
	GRACEFUL_GIVES_DISCONNECTED,
	ERROR_GIVES_BROKEN,
	ERROR_IS_DELIVERED,
	FREED_MEMORY_IS_LEFT_ALONE,
	UNMAPPED_ACCESS_FAILS_UNLESS_PINNED,
	NO_CALL_WAITS_FOR_A_STOPPED_PEER,
	ESTABLISHED_COMES_FIRST,
	END_COMES_LAST,
	RULES
};

/* Prints the first breach of each rule. */
#define check_rule(rule, lane, holds) ((holds) ? (void)0 : report_breach(HERE, rule, lane))
void report_breach(struct place place, enum rule rule, const struct lane *lane);
