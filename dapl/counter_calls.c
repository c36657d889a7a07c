#include "dapl/counter_calls.h"

#include <inttypes.h>
#include <stdio.h>

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/util/status.h"

#define NAMED(counter) [DCNT_##counter] = "DCNT_" #counter

/* Only those that are kept. The others stay 0. */
static const char *const ia_names[DCNT_IA_ALL_COUNTERS] = {
	NAMED(IA_PZ_CREATE),	    NAMED(IA_PZ_FREE),	      NAMED(IA_LMR_CREATE),
	NAMED(IA_LMR_FREE),	    NAMED(IA_RMR_CREATE),     NAMED(IA_RMR_FREE),
	NAMED(IA_PSP_CREATE),	    NAMED(IA_PSP_CREATE_ANY), NAMED(IA_PSP_FREE),
	NAMED(IA_RSP_CREATE),	    NAMED(IA_RSP_FREE),	      NAMED(IA_EVD_CREATE),
	NAMED(IA_EVD_FREE),	    NAMED(IA_EP_CREATE),      NAMED(IA_EP_FREE),
	NAMED(IA_SRQ_CREATE),	    NAMED(IA_SRQ_FREE),	      NAMED(IA_SP_CR),
	NAMED(IA_SP_CR_ACCEPTED),   NAMED(IA_SP_CR_REJECTED), NAMED(IA_ASYNC_ERROR),
	NAMED(IA_ASYNC_QP_ERROR),   NAMED(IA_ASYNC_CQ_ERROR), NAMED(IA_CM_LISTEN),
	NAMED(IA_CM_REQ_TX),	    NAMED(IA_CM_REQ_RX),      NAMED(IA_CM_USER_REJ_TX),
	NAMED(IA_CM_USER_REJ_RX),   NAMED(IA_CM_ACTIVE_EST),  NAMED(IA_CM_PASSIVE_EST),
	NAMED(IA_CM_AH_REQ_TX),	    NAMED(IA_CM_AH_REQ_RX),   NAMED(IA_CM_AH_RESOLVED),
	NAMED(IA_CM_ERR_REQ_FULLQ), NAMED(IA_CM_ERR_REFUSED), NAMED(IA_CM_ERR_TIMEOUT),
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

struct tally {
	_Atomic uint64_t *values;
	const char *const *names;
	int count;
};

/* Begins a control call on a handle of any kind that has counters. */
static struct ia *enter(DAT_HANDLE handle, struct tally *tally)
{
	struct ia *ia;

	if ((ia = ia_enter(handle, OBJECT_IA)))
		*tally = (struct tally){ ia->counters, ia_names, DCNT_IA_ALL_COUNTERS };
	else if ((ia = ia_enter(handle, OBJECT_EP)))
		*tally = (struct tally){ ep_of(handle)->counters, ep_names, DCNT_EP_ALL_COUNTERS };
	else if ((ia = ia_enter(handle, OBJECT_EVD)))
		*tally = (struct tally){ evd_of(handle)->counters, evd_names, DCNT_EVD_ALL_COUNTERS };
	return ia;
}

/* With no place for the values, it prints them. */
static DAT_RETURN report(DAT_HANDLE handle, int counter, DAT_UINT64 *values, bool reset)
{
	struct tally tally;
	ADAPTER_LOCKED struct ia *ia = enter(handle, &tally);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE1);
	if (counter < 0 || counter > tally.count)
		return bad_argument(2);
	for (int i = 0; i < tally.count; i++) {
		if (i != counter && counter != tally.count)
			continue;

		const uint64_t value = reset ? atomic_exchange(&tally.values[i], 0) : atomic_load(&tally.values[i]);

		if (values)
			*values++ = value;
		else if (tally.names[i])
			printf("%s = %" PRIu64 "\n", tally.names[i], value);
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

DAT_RETURN counters_switch(DAT_IA_HANDLE ia_handle, DAT_IA_COUNTER_TYPE type, bool on)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	if (type != DCNT_IA_CM && type != DCNT_IA_LNK && type != DCNT_IA_DIAG)
		return bad_argument(2);
	ia->counting = on;
	list_for_each(struct ep, ep, &ia->objects[OBJECT_EP], object.link)
		ep_gate_queues(ep);
	list_for_each(struct evd, evd, &ia->objects[OBJECT_EVD], object.link)
		evd_follow_counting(evd);
	return DAT_SUCCESS;
}
