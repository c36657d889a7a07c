#include "dapl/object/counters.h"

/* The counter of an operation's bytes follows its own. */
static void count_with_data(_Atomic uint64_t *counters, DAT_EP_COUNTERS counter, uint64_t bytes)
{
	counters[counter]++;
	counters[counter + 1] += bytes;
}

void counters_note_post(_Atomic uint64_t counters[DCNT_EP_ALL_COUNTERS], const struct work *work)
{
	const struct operation_traits *traits = &operation_traits[work->operation];

	if (traits->is_atomic)
		counters[traits->counter]++;
	else if (traits->counter)
		count_with_data(counters, traits->counter, work_length(work));
}

void counters_note_receive(_Atomic uint64_t counters[DCNT_EP_ALL_COUNTERS], enum operation operation,
			   const struct completion *completion)
{
	DAT_EP_COUNTERS counter = DCNT_EP_RECV;

	if (operation == OPERATION_RECEIVE_DATAGRAM)
		counter = DCNT_EP_RECV_UD;
	else if (completion->immediate == IMMEDIATE_WITH_WRITE)
		counter = DCNT_EP_RECV_RDMA_IMM;
	else if (completion->immediate == IMMEDIATE_WITH_SEND)
		counter = DCNT_EP_RECV_IMM;
	count_with_data(counters, counter, completion->length);
}
