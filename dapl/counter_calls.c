#include "dapl/counter_calls.h"

#include <inttypes.h>
#include <stdio.h>

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/util/status.h"

#define NAMED(counter) [DCNT_##counter] = "DCNT_" #counter

/* Only the counters that are kept have names. The others stay 0. */
static const char *const ia_names[DCNT_IA_ALL_COUNTERS] = {
	NAMED(IA_PZ_CREATE),
	NAMED(IA_PZ_FREE),
	NAMED(IA_LMR_CREATE),
	NAMED(IA_LMR_FREE),
	NAMED(IA_RMR_CREATE),
	NAMED(IA_RMR_FREE),
	NAMED(IA_PSP_CREATE),
	NAMED(IA_PSP_CREATE_ANY),
	NAMED(IA_PSP_FREE),
	NAMED(IA_RSP_CREATE),
	NAMED(IA_RSP_FREE),
	NAMED(IA_EVD_CREATE),
	NAMED(IA_EVD_FREE),
	NAMED(IA_EP_CREATE),
	NAMED(IA_EP_FREE),
	NAMED(IA_SRQ_CREATE),
	NAMED(IA_SRQ_FREE),
	NAMED(IA_SP_CR),
	NAMED(IA_SP_CR_ACCEPTED),
	NAMED(IA_SP_CR_REJECTED),
	NAMED(IA_ASYNC_ERROR),
	NAMED(IA_ASYNC_QP_ERROR),
	NAMED(IA_ASYNC_CQ_ERROR),
	NAMED(IA_CM_LISTEN),
	NAMED(IA_CM_REQ_TX),
	NAMED(IA_CM_REQ_RX),
	NAMED(IA_CM_USER_REJ_TX),
	NAMED(IA_CM_USER_REJ_RX),
	NAMED(IA_CM_ACTIVE_EST),
	NAMED(IA_CM_PASSIVE_EST),
	NAMED(IA_CM_AH_REQ_TX),
	NAMED(IA_CM_AH_REQ_RX),
	NAMED(IA_CM_AH_RESOLVED),
	NAMED(IA_CM_ERR_REQ_FULLQ),
	NAMED(IA_CM_ERR_REFUSED),
	NAMED(IA_CM_ERR_TIMEOUT),
	NAMED(IA_LNK_ERR_RCV),
	NAMED(IA_LNK_ERR_RCV_REM_PHYS),
	NAMED(IA_LNK_ERR_RCV_CONSTRAINT),
	NAMED(IA_LNK_ERR_XMT_DISCARDS),
	NAMED(IA_LNK_ERR_XMT_CONTRAINT),
	NAMED(IA_LNK_ERR_INTEGRITY),
	NAMED(IA_LNK_ERR_EXC_BUF_OVERRUN),
	NAMED(IA_LNK_WARN_RCV_SW_RELAY),
	NAMED(IA_LNK_WARN_XMT_WAIT),
	NAMED(IA_DIAG_ERR_RQ_RAE),
	NAMED(IA_DIAG_ERR_RQ_OOS),
	NAMED(IA_DIAG_ERR_RQ_RIRE),
	NAMED(IA_DIAG_ERR_RQ_UDSDPRD),
	NAMED(IA_DIAG_ERR_SQ_RAE),
	NAMED(IA_DIAG_ERR_SQ_OOS),
	NAMED(IA_DIAG_ERR_SQ_RIRE),
	NAMED(IA_DIAG_ERR_SQ_RREE),
	NAMED(IA_DIAG_ERR_SQ_TREE),
};

static const char *const ep_names[DCNT_EP_ALL_COUNTERS] = {
	NAMED(EP_CONNECT),	NAMED(EP_DISCONNECT),	     NAMED(EP_POST_SEND),      NAMED(EP_POST_SEND_DATA),
	NAMED(EP_POST_SEND_UD), NAMED(EP_POST_SEND_UD_DATA), NAMED(EP_POST_RECV),      NAMED(EP_POST_RECV_DATA),
	NAMED(EP_POST_WRITE),	NAMED(EP_POST_WRITE_DATA),   NAMED(EP_POST_WRITE_IMM), NAMED(EP_POST_WRITE_IMM_DATA),
	NAMED(EP_POST_READ),	NAMED(EP_POST_READ_DATA),    NAMED(EP_POST_CMP_SWAP),  NAMED(EP_POST_FETCH_ADD),
	NAMED(EP_RECV),		NAMED(EP_RECV_DATA),	     NAMED(EP_RECV_UD),	       NAMED(EP_RECV_UD_DATA),
	NAMED(EP_RECV_IMM),	NAMED(EP_RECV_IMM_DATA),     NAMED(EP_RECV_RDMA_IMM),  NAMED(EP_RECV_RDMA_IMM_DATA),
};

static const char *const evd_names[DCNT_EVD_ALL_COUNTERS] = {
	NAMED(EVD_WAIT),	  NAMED(EVD_WAIT_BLOCKED),	NAMED(EVD_WAIT_NOTIFY),	 NAMED(EVD_DEQUEUE),
	NAMED(EVD_DEQUEUE_FOUND), NAMED(EVD_DEQUEUE_NOT_FOUND), NAMED(EVD_DEQUEUE_POLL), NAMED(EVD_DEQUEUE_POLL_FOUND),
	NAMED(EVD_CONN_CALLBACK), NAMED(EVD_DTO_CALLBACK),
};

/*
 * An endpoint's statistics and a port's counters always run, where a DAT counter can be stopped and reset. So each such
 * counter has an offset: while it runs its value is the total plus the offset, and otherwise the offset alone.
 */
static uint64_t read_with_offset(uint64_t total, bool runs, uint64_t *offset, bool reset)
{
	const uint64_t value = (runs ? total : 0) + *offset;

	if (reset)
		*offset -= value;
	return value;
}

static void read_ep_totals(const struct ep *ep, uint64_t totals[DCNT_EP_ALL_COUNTERS])
{
	const struct ep_stats *stats = ep_stats(ep);
	const struct tally *posted = stats->requests.posted, *received = stats->receives.completed;
	/* Each operation has two counters in a row: its count, and then its bytes. */
	const struct tally *const pairs[DCNT_EP_ALL_COUNTERS] = {
		[DCNT_EP_POST_SEND] = &posted[POST_MESSAGE],
		[DCNT_EP_POST_SEND_UD] = &posted[POST_DATAGRAM],
		[DCNT_EP_POST_RECV] = &stats->receives.posted[POST_MESSAGE],
		[DCNT_EP_POST_WRITE] = &posted[POST_WRITE],
		[DCNT_EP_POST_WRITE_IMM] = &posted[POST_WRITE_IMMEDIATE],
		[DCNT_EP_POST_READ] = &posted[POST_READ],
		[DCNT_EP_RECV] = &received[COMPLETED_PLAIN],
		[DCNT_EP_RECV_UD] = &received[COMPLETED_DATAGRAM],
		[DCNT_EP_RECV_IMM] = &received[COMPLETED_SEND_IMMEDIATE],
		[DCNT_EP_RECV_RDMA_IMM] = &received[COMPLETED_WRITE_IMMEDIATE],
	};

	if (ep->receives.evd)
		evd_lock(ep->receives.evd);
	lock_acquire(ep->requests.lock);
	lock_acquire(ep->receives.lock);
	for (size_t i = 0; i + 1 < DCNT_EP_ALL_COUNTERS; i++) {
		if (pairs[i]) {
			totals[i] = pairs[i]->count;
			totals[i + 1] = pairs[i]->bytes;
		}
	}
	totals[DCNT_EP_POST_CMP_SWAP] = posted[POST_COMPARE_AND_SWAP].count;
	totals[DCNT_EP_POST_FETCH_ADD] = posted[POST_FETCH_AND_ADD].count;
	lock_release(ep->receives.lock);
	lock_release(ep->requests.lock);
	if (ep->receives.evd)
		evd_unlock(ep->receives.evd);
	totals[DCNT_EP_CONNECT] = stats->connects;
	totals[DCNT_EP_DISCONNECT] = stats->disconnects;
}

static uint64_t read_ep_counter(DAT_HANDLE handle, int counter, bool reset)
{
	struct ep *ep = ep_of(handle);
	uint64_t totals[DCNT_EP_ALL_COUNTERS];

	read_ep_totals(ep, totals);
	return read_with_offset(totals[counter], ep->object.ia->counting, &ep->counter_offsets[counter], reset);
}

static uint64_t read_plain(_Atomic uint64_t *counter, bool reset)
{
	return reset ? atomic_exchange(counter, 0) : atomic_load(counter);
}

static uint64_t read_evd_counter(DAT_HANDLE handle, int counter, bool reset)
{
	return read_plain(&evd_stats(evd_of(handle))->counters[counter], reset);
}

static DAT_IA_COUNTER_TYPE type_of(int counter)
{
	return counter >= DCNT_IA_DIAG_ERR_RQ_RAE ? DCNT_IA_DIAG
	       : counter >= DCNT_IA_LNK_ERR_RCV	  ? DCNT_IA_LNK
						  : DCNT_IA_CM;
}

static uint64_t read_ia_counter(DAT_HANDLE handle, int counter, bool reset)
{
	struct ia *ia = ((struct handle *)handle)->ia;

	if (type_of(counter) == DCNT_IA_CM)
		return read_plain(&ia->counters[counter], reset);
	return read_with_offset(transport_read_counter(ia->device, (DAT_IA_COUNTERS)counter),
				!ia->has_stopped_counters[type_of(counter)],
				&ia->port_offsets[counter - DCNT_IA_LNK_ERR_RCV], reset);
}

static const struct counted_type {
	enum object_type type;
	const char *const *names;
	int count;
	uint64_t (*read)(DAT_HANDLE handle, int counter, bool reset);
} counted_types[] = {
	{ OBJECT_IA, ia_names, DCNT_IA_ALL_COUNTERS, read_ia_counter },
	{ OBJECT_EP, ep_names, DCNT_EP_ALL_COUNTERS, read_ep_counter },
	{ OBJECT_EVD, evd_names, DCNT_EVD_ALL_COUNTERS, read_evd_counter },
};

/* Begins a control call on a handle of any type that has counters. */
static struct ia *enter(DAT_HANDLE handle, const struct counted_type **counted)
{
	for (size_t i = 0; i < ARRAY_SIZE(counted_types); i++) {
		struct ia *ia = ia_enter(handle, counted_types[i].type);

		*counted = &counted_types[i];
		if (ia)
			return ia;
	}
	return NULL;
}

/* Prints the counters if `values` is null. */
static DAT_RETURN report(DAT_HANDLE handle, int counter, DAT_UINT64 *values, bool reset)
{
	const struct counted_type *counted;
	ADAPTER_LOCKED struct ia *ia = enter(handle, &counted);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE1);
	if (counter < 0 || counter > counted->count)
		return bad_argument(2);
	for (int i = 0; i < counted->count; i++) {
		if (i != counter && counter != counted->count)
			continue;

		const uint64_t value = counted->read(handle, i, reset);

		if (values)
			*values++ = value;
		else if (counted->names[i])
			printf("%s = %" PRIu64 "\n", counted->names[i], value);
	}
	if (!values)
		fflush(stdout);
	return DAT_SUCCESS;
}

DAT_RETURN counters_query(DAT_HANDLE handle, int counter, DAT_UINT64 *values, bool reset)
{
	return values ? report(handle, counter, values, reset) : bad_argument(3);
}

DAT_RETURN counters_print(DAT_HANDLE handle, int counter, bool reset)
{
	return report(handle, counter, NULL, reset);
}

static void switch_ep(struct ep *ep, bool on)
{
	uint64_t totals[DCNT_EP_ALL_COUNTERS];

	read_ep_totals(ep, totals);
	for (size_t i = 0; i < DCNT_EP_ALL_COUNTERS; i++)
		ep->counter_offsets[i] += on ? -totals[i] : totals[i];
}

/* As in DAPL 2.1.10, a port's counters count from 0 at each start. */
static void switch_port(struct ia *ia, DAT_IA_COUNTER_TYPE type, bool on)
{
	for (int counter = DCNT_IA_LNK_ERR_RCV; counter < DCNT_IA_ALL_COUNTERS; counter++) {
		uint64_t *offset = &ia->port_offsets[counter - DCNT_IA_LNK_ERR_RCV];

		if (type_of(counter) == type)
			*offset = on ? -transport_read_counter(ia->device, (DAT_IA_COUNTERS)counter)
				     : read_ia_counter(ia->handle, counter, false);
	}
	ia->has_stopped_counters[type] = !on;
}

DAT_RETURN counters_switch(DAT_IA_HANDLE ia_handle, DAT_IA_COUNTER_TYPE type, bool on)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	if (type != DCNT_IA_CM && type != DCNT_IA_LNK && type != DCNT_IA_DIAG)
		return bad_argument(2);
	switch_port(ia, type, on);
	if (ia->counting == on)
		return DAT_SUCCESS;
	ia->counting = on;
	list_for_each(struct ep, ep, &ia->objects[OBJECT_EP], object.link)
		switch_ep(ep, on);
	list_for_each(struct evd, evd, &ia->objects[OBJECT_EVD], object.link)
		evd_follow_counting(evd);
	return DAT_SUCCESS;
}
