/*
 * Soft-iWARP completes a send or a write ahead of an earlier read, which the core would then take for finished. A fence
 * is no cure: a fenced request also holds up the answers to the peer's reads, so two ends that read would deadlock.
 * So every read asks for a completion, and those of later requests are held back until it has come.
 */
#pragma once

#include <infiniband/verbs.h>
#include <stdbool.h>

#include "dapl/util/list.h"
#include "dapl/util/lock.h"

/* A QP's requests that will give a completion, in the order of their posts. */
struct siw_requests;

/* One for each CQ. */
struct siw_order {
	struct lock lock; /* for all of this and of its QPs' requests */
	struct list qps;
	struct siw_requests *releasing; /* may have more completions to give */
};

/* Null if memory runs out. */
struct siw_requests *siw_requests_new(struct siw_order *order, uint32_t qp_number, uint32_t capacity);
/* `requests` may be null. */
void siw_requests_free(struct siw_requests *requests);
/* Call before the post. False if there is no room. A hidden request's success is not passed on. */
bool siw_requests_add(struct siw_requests *requests, uint64_t wr_id, bool is_hidden);
/* For a post that was refused. */
void siw_requests_drop_newest(struct siw_requests *requests);

/* Takes a completion that was polled. False if it is to be passed on at once, perhaps changed. */
bool siw_order_hold(struct siw_order *order, struct ibv_wc *completion);
/* Gives a held completion whose turn has come. Call it until it says false before holding another. */
bool siw_order_release(struct siw_order *order, struct ibv_wc *completion);
