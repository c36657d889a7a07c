/*
 * Times one feature between two processes, through the calls that a program makes. Prints nanoseconds.
 *
 *   features FEATURE PROVIDER BYTES CPU CPU
 *
 * For the first group the figure is half a round trip of a ping-pong in which every request is signalled.
 *
 *   send        plain sends, with which the others are compared
 *   scatter     four segments at both ends
 *   immediate   writes with immediate data
 *   srq         receives from a shared receive queue
 *   datagram    datagram endpoints
 *   window      writes with immediate data, through a window's key
 *   wait        dat_evd_wait in place of dat_evd_dequeue
 *   cno         dat_cno_wait
 *   descriptor  poll() on a CNO's descriptor
 *   tag         tagged messages
 *   tag-posted  the same, beside 10,000 receives for other tags
 *   tag-held    the same, beside 10,000 held messages with other tags
 *
 *   peers       the time for each message, when 64 connections on one EVD each keep one going back and forth
 *   one-peer    the same, with those 64 messages on one connection
 *   threads     as peers, with two threads in each process that have an EVD and 32 connections each
 *   tag-peers   as peers, with tagged messages to one tag queue
 *   register    dat_lmr_create and dat_lmr_free
 *   bind        dat_rmr_bind and its completion
 *   query       dat_ia_query
 *   open        dat_ia_open and dat_ia_close
 */
#include "bench/pair.h"

#include <dat2/dat_ib_extensions.h>
#include <dat2/datx.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	DEPTH = 128,
	CROWD = 64,
	SEGMENTS = 4,
	UNRELATED = 10000,
	LARGEST = 1 << 20,
	ROUTING_HEADER = 40,
	BATCHES = 15,
	LARGE = 32 * 1024,
	FEW_ROUNDS = 64,
	MOST_ROUNDS = 1024,
};

enum feature {
	SEND,
	SCATTER,
	IMMEDIATE,
	SRQ,
	DATAGRAM,
	WINDOW,
	WAIT,
	CNO,
	DESCRIPTOR,
	TAG,
	TAG_POSTED,
	TAG_HELD,
	TAG_PEERS,
	PEERS,
	ONE_PEER,
	THREADS,
	REGISTER,
	BIND,
	QUERY,
	OPEN,
	FEATURES
};

static const char *const names[FEATURES] = { "send",	   "scatter",  "immediate", "srq",	  "datagram",
					     "window",	   "wait",     "cno",	    "descriptor", "tag",
					     "tag-posted", "tag-held", "tag-peers", "peers",	  "one-peer",
					     "threads",	   "register", "bind",	    "query",	  "open" };

/* What one thread works on. */
struct lane {
	struct end end;
	DAT_EP_HANDLE endpoints[CROWD];
	int endpoint_count;
	int messages; /* that go back and forth at once */
};

static char *provider;
static struct pair pair;
static enum feature feature;
static DAT_SEG_LENGTH size;
static int rounds;
static struct {
	_Alignas(4096) uint8_t in[LARGEST + 4096], out[LARGEST];
} memory;
static DAT_LMR_HANDLE lmr;
static DAT_LMR_CONTEXT key;
static DAT_RMR_TRIPLET target;
static DAT_RMR_HANDLE rmr;
static DAT_SRQ_HANDLE srq;
static DATX_TAGQ_HANDLE tagq;
static DAT_CNO_HANDLE cno;
static DAT_FD descriptor;
static DAT_IB_ADDR_HANDLE destination;

static DAT_COUNT cut(DAT_LMR_TRIPLET segments[SEGMENTS], const uint8_t *bytes, DAT_SEG_LENGTH length)
{
	const DAT_SEG_LENGTH count = feature == SCATTER ? SEGMENTS : 1;

	for (DAT_SEG_LENGTH i = 0; i < count; i++)
		segments[i] = (DAT_LMR_TRIPLET){ (uintptr_t)bytes + (size_t)i * (length / count), length / count, key };
	return (DAT_COUNT)count;
}

static void post_receive(DAT_EP_HANDLE ep)
{
	DAT_LMR_TRIPLET segments[SEGMENTS];
	const DAT_COUNT count = cut(segments, memory.in, size + (feature == DATAGRAM ? ROUTING_HEADER : 0));
	const DAT_DTO_COOKIE cookie = { .as_ptr = ep };

	if (tagq)
		MUST(datx_tag_recv(tagq, &(DATX_BUFFER){ lmr, memory.in, size }, &(DATX_MATCH){ .source = ep },
				   cookie));
	else
		MUST(srq ? dat_srq_post_recv(srq, count, segments, cookie)
			 : dat_ep_post_recv(ep, count, segments, cookie, DAT_COMPLETION_DEFAULT_FLAG));
}

static void post_message(DAT_EP_HANDLE ep)
{
	DAT_LMR_TRIPLET segments[SEGMENTS];
	const DAT_COUNT count = cut(segments, memory.out, size);
	const DAT_DTO_COOKIE none = { 0 };

	if (tagq)
		MUST(datx_tag_send(ep, &(DATX_BUFFER){ lmr, memory.out, size }, 0, DAT_FALSE, none,
				   DAT_COMPLETION_DEFAULT_FLAG));
	else if (feature == IMMEDIATE || feature == WINDOW)
		MUST(dat_ib_post_rdma_write_immed(ep, count, segments, none, &target, 1, DAT_COMPLETION_DEFAULT_FLAG));
	else if (feature == DATAGRAM)
		MUST(dat_ib_post_send_ud(ep, count, segments, &destination, none, DAT_COMPLETION_DEFAULT_FLAG));
	else
		MUST(dat_ep_post_send(ep, count, segments, none, DAT_COMPLETION_DEFAULT_FLAG));
}

static void take_event(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	DAT_EVD_HANDLE triggered;

	if (feature == WAIT) {
		MUST(dat_evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, event, &(DAT_COUNT){ 0 }));
		return;
	}
	while (dat_evd_dequeue(evd, event) != DAT_SUCCESS) {
		if (feature == CNO)
			MUST(dat_cno_wait(cno, DAT_TIMEOUT_INFINITE, &triggered));
		else if (feature == DESCRIPTOR)
			poll(&(struct pollfd){ .fd = descriptor, .events = POLLIN }, 1, -1);
	}
}

/* Returns the endpoint on which a message has come. */
static DAT_EP_HANDLE await_message(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;
	const DAT_DTO_COMPLETION_EVENT_DATA *completion = &event.event_data.dto_completion_event_data;

	do {
		take_event(evd, &event);
		require(completion->status == DAT_DTO_SUCCESS, "a transfer");
	} while (!completion->user_cookie.as_ptr);
	return completion->user_cookie.as_ptr;
}

/* Each process takes `rounds` messages. */
static void *play(void *argument)
{
	const struct lane *lane = argument;
	const int opening = pair.partner.is_parent ? lane->messages : 0;

	for (int i = 0; i < opening; i++)
		post_message(lane->endpoints[i % lane->endpoint_count]);
	for (int taken = 0; taken < rounds; taken++) {
		DAT_EP_HANDLE ep = await_message(lane->end.completions);

		if (taken + opening < rounds)
			post_message(ep);
		post_receive(ep);
	}
	return NULL;
}

static void register_memory(DAT_VLEN length, DAT_LMR_HANDLE *made, DAT_LMR_CONTEXT *local, DAT_RMR_CONTEXT *remote)
{
	MUST(dat_lmr_create(pair.adapter.ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = &memory },
			    length, pair.adapter.pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, made, local, remote, NULL,
			    NULL));
}

static void bind_window(const struct lane *lane)
{
	DAT_EVENT event;

	MUST(dat_rmr_bind(rmr, lmr, &(DAT_LMR_TRIPLET){ (uintptr_t)memory.in, size, key },
			  DAT_MEM_PRIV_REMOTE_WRITE_FLAG, DAT_VA_TYPE_VA, lane->end.ep, (DAT_RMR_COOKIE){ 0 },
			  DAT_COMPLETION_DEFAULT_FLAG, &target.rmr_context));
	take_event(lane->end.completions, &event);
}

static void add_endpoint(struct lane *lane)
{
	const struct loopback *adapter = &pair.adapter;
	struct end *end = &lane->end;
	DAT_EP_ATTR attr = { .service_type = DAT_SERVICE_TYPE_RC,
			     .max_recv_dtos = DEPTH,
			     .max_request_dtos = DEPTH,
			     .max_recv_iov = SEGMENTS,
			     .max_request_iov = SEGMENTS };

	if (feature == DATAGRAM)
		attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	if (tagq)
		MUST(datx_tag_ep_create(tagq, end->connections, DEPTH, &end->ep));
	else if (srq)
		MUST(dat_ep_create_with_srq(adapter->ia, adapter->pz, end->completions, end->completions,
					    end->connections, srq, &attr, &end->ep));
	else
		make_endpoint(adapter, end, &attr);
	for (int i = 0; i < DEPTH; i++)
		post_receive(end->ep);
	lane->endpoints[lane->endpoint_count++] = end->ep;
	if (feature == DATAGRAM) {
		const DAT_EVENT event = connect_pair(&pair, end, (DAT_EVENT_NUMBER)DAT_IB_UD_CONNECTION_REQUEST_EVENT,
						     (DAT_EVENT_NUMBER)DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);
		DAT_IB_EXTENSION_EVENT_DATA extension;

		memcpy(&extension, event.event_extension_data, sizeof(extension));
		destination = extension.remote_ah;
	} else {
		connect_pair(&pair, end, DAT_CONNECTION_REQUEST_EVENT, DAT_CONNECTION_EVENT_ESTABLISHED);
	}
}

static bool has_crowd(void)
{
	return feature == PEERS || feature == ONE_PEER || feature == THREADS || feature == TAG_PEERS;
}

static void open_lane(struct lane *lane)
{
	const DATX_TAGQ_ATTR roomy = { .max_receives = CROWD * DEPTH + UNRELATED, .budget = 4 << 20 };

	lane->messages = feature == THREADS ? CROWD / 2 : has_crowd() ? CROWD : 1;
	make_evds(&pair.adapter, &lane->end, 2 * DEPTH);
	if (cno)
		MUST(dat_evd_modify_cno(lane->end.completions, cno));
	if (feature >= TAG && feature <= TAG_PEERS)
		MUST(datx_tagq_create(pair.adapter.pz, lane->end.completions, &roomy, &tagq));
	while (lane->endpoint_count < (feature == ONE_PEER ? 1 : lane->messages))
		add_endpoint(lane);
}

static void add_unrelated(const struct lane *lane, uint64_t tag)
{
	const DATX_BUFFER empty = { 0 };
	DAT_EVENT event;

	if (feature == TAG_POSTED) {
		MUST(datx_tag_recv(tagq, &empty, &(DATX_MATCH){ .source = lane->end.ep, .tag = tag },
				   (DAT_DTO_COOKIE){ 0 }));
		return;
	}
	MUST(datx_tag_send(lane->end.ep, &empty, tag, DAT_FALSE, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG));
	take_event(lane->end.completions, &event);
}

static void prepare(struct lane lanes[2])
{
	const struct loopback *adapter = &pair.adapter;

	memset(&memory, 1, sizeof(memory));
	target = (DAT_RMR_TRIPLET){ .virtual_address = (uintptr_t)memory.in, .segment_length = size };
	register_memory(sizeof(memory), &lmr, &key, &target.rmr_context);
	if (feature == SRQ)
		MUST(dat_srq_create(adapter->ia, adapter->pz,
				    &(DAT_SRQ_ATTR){ .max_recv_dtos = DEPTH, .max_recv_iov = 1 }, &srq));
	if (feature == CNO)
		MUST(dat_cno_create(adapter->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno));
	if (feature == DESCRIPTOR)
		MUST(dat_cno_fd_create(adapter->ia, &descriptor, &cno));
	for (int i = 0; i <= (feature == THREADS); i++)
		open_lane(&lanes[i]);
	if (feature == WINDOW || feature == BIND) {
		MUST(dat_rmr_create(adapter->pz, &rmr));
		bind_window(lanes);
	}
	for (uint64_t tag = 1; (feature == TAG_POSTED || feature == TAG_HELD) && tag <= UNRELATED; tag++)
		add_unrelated(lanes, tag);
	trade(&pair.partner, &target, sizeof(target));
}

static void make_control_call(const struct lane *lane)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_PROVIDER_ATTR attr;
	DAT_HANDLE made;

	if (feature == REGISTER) {
		register_memory(size, &made, NULL, NULL);
		MUST(dat_lmr_free(made));
	} else if (feature == BIND) {
		bind_window(lane);
	} else if (feature == QUERY) {
		MUST(dat_ia_query(pair.adapter.ia, NULL, DAT_IA_FIELD_ALL, &pair.adapter.attr, DAT_PROVIDER_FIELD_ALL,
				  &attr));
	} else {
		MUST(dat_ia_open(provider, DEPTH, &async_evd, &made));
		MUST(dat_ia_close(made, DAT_CLOSE_GRACEFUL_FLAG));
	}
}

/* Returns how many operations or messages it has timed. */
static int run_batch(struct lane lanes[2])
{
	pthread_t second;

	if (feature == THREADS) {
		require(pthread_create(&second, NULL, play, &lanes[1]) == 0, "pthread_create");
		play(lanes);
		pthread_join(second, NULL);
		return 4 * rounds;
	}
	if (feature < REGISTER) {
		play(lanes);
		return 2 * rounds;
	}
	for (int i = 0; i < rounds && pair.partner.is_parent; i++)
		make_control_call(lanes);
	return rounds;
}

/* A batch takes some milliseconds at most. */
static int choose_rounds(void)
{
	if (has_crowd())
		return 4 * MOST_ROUNDS;
	if (feature == OPEN)
		return FEW_ROUNDS / 8;
	return feature == DESCRIPTOR || feature == DATAGRAM || size > LARGE ? FEW_ROUNDS : MOST_ROUNDS;
}

int main(int argc, char **argv)
{
	static struct lane lanes[2];
	double times[BATCHES];

	while (argc == 6 && feature < FEATURES && strcmp(argv[1], names[feature]) != 0)
		feature++;
	require(argc == 6 && feature < FEATURES, "reading \"FEATURE PROVIDER BYTES CPU CPU\"");
	size = (DAT_SEG_LENGTH)strtoul(argv[3], NULL, 10);
	require(size >= SEGMENTS && size <= LARGEST, "reading a size from 4 bytes to 1 MiB");
	rounds = choose_rounds();
	provider = argv[2];
	open_pair(&pair, provider, argv + 4);
	prepare(lanes);
	for (int batch = 0; batch < BATCHES; batch++) {
		const double began = wall_time();
		const int count = run_batch(lanes);

		times[batch] = (wall_time() - began) * 1e3 / count;
	}
	close_pair(&pair);
	printf("%.1f\n", median(times, BATCHES));
	return 0;
}
