/*
 * Streams sends to another process, on each of some endpoints in turn. Prints nanoseconds for each message.
 *
 *   contexts shared|ordinary PROVIDER ENDPOINTS BURST BYTES CPU CPU
 *
 *   shared    the sender's endpoints draw on one shared transmit context
 *   ordinary  they are from dat_ep_create
 *
 * An endpoint gets BURST sends in its turn, of which only the last is signalled. Either way 64 are in flight. There are
 * no credits, so the provider must let a send wait for its receive.
 */
#include "bench/pair.h"

#include <dat2/datx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	WINDOW = 64,
	CONTEXT_DEPTH = 256,
	MOST_ENDPOINTS = 10000,
	LARGEST = 1 << 20,
	LARGE = 1024,
	FEW_MESSAGES = 2048,
	MANY_MESSAGES = 32768,
	BATCHES = 9,
};

static struct pair pair;
static struct end end;
static DAT_EP_HANDLE endpoints[MOST_ENDPOINTS];
static int endpoint_count, burst;
static _Alignas(4096) uint8_t buffer[LARGEST];
static DAT_LMR_TRIPLET segment;

static void post_receive(DAT_EP_HANDLE ep)
{
	MUST(dat_ep_post_recv(ep, 1, &segment, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG));
}

static void prepare(bool is_shared)
{
	const struct loopback *adapter = &pair.adapter;
	DAT_EP_ATTR attr = { .service_type = DAT_SERVICE_TYPE_RC,
			     .max_recv_dtos = 2 * WINDOW,
			     .max_request_dtos = WINDOW,
			     .max_recv_iov = 1,
			     .max_request_iov = 1 };
	DATX_STX_HANDLE stx = DAT_HANDLE_NULL;
	DAT_LMR_HANDLE lmr;

	memset(buffer, 1, sizeof(buffer));
	MUST(dat_lmr_create(adapter->ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = buffer }, LARGEST,
			    adapter->pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr, &segment.lmr_context, NULL, NULL,
			    NULL));
	make_evds(adapter, &end, CONTEXT_DEPTH);
	if (is_shared && pair.partner.is_parent)
		MUST(datx_stx_create(end.completions, CONTEXT_DEPTH, &stx));
	for (int i = 0; i < endpoint_count; i++) {
		if (stx)
			MUST(datx_stx_ep_create(stx, adapter->pz, end.completions, end.connections, DAT_HANDLE_NULL,
						&attr, &end.ep));
		else
			make_endpoint(adapter, &end, &attr);
		for (DAT_COUNT posted = 0; !pair.partner.is_parent && posted < attr.max_recv_dtos; posted++)
			post_receive(end.ep);
		connect_pair(&pair, &end, DAT_CONNECTION_REQUEST_EVENT, DAT_CONNECTION_EVENT_ESTABLISHED);
		endpoints[i] = end.ep;
	}
}

static void post_burst(DAT_EP_HANDLE ep)
{
	for (int left = burst; left > 0; left--)
		MUST(dat_ep_post_send(ep, 1, &segment, (DAT_DTO_COOKIE){ 0 },
				      left > 1 ? DAT_COMPLETION_SUPPRESS_FLAG : DAT_COMPLETION_DEFAULT_FLAG));
}

static void send_messages(int messages)
{
	const int bursts = messages / burst, ahead = WINDOW / burst;

	for (int i = 0; i < bursts + ahead; i++) {
		if (i >= ahead)
			poll_completion(end.completions);
		if (i < bursts)
			post_burst(endpoints[i % endpoint_count]);
	}
}

int main(int argc, char **argv)
{
	double times[BATCHES];

	require(argc == 8 && (strcmp(argv[1], "shared") == 0 || strcmp(argv[1], "ordinary") == 0),
		"reading \"shared|ordinary PROVIDER ENDPOINTS BURST BYTES CPU CPU\"");
	endpoint_count = parse_rounds(argv[3]);
	burst = parse_rounds(argv[4]);
	segment = (DAT_LMR_TRIPLET){ (uintptr_t)buffer, (DAT_SEG_LENGTH)strtoul(argv[5], NULL, 10), 0 };
	require(endpoint_count <= MOST_ENDPOINTS && WINDOW % burst == 0 && segment.segment_length <= LARGEST,
		"reading a burst that divides 64, and a size of up to 1 MiB");
	open_pair(&pair, argv[2], argv + 6);
	prepare(strcmp(argv[1], "shared") == 0);

	const int messages = segment.segment_length > LARGE ? FEW_MESSAGES : MANY_MESSAGES;

	for (int batch = 0; batch < BATCHES; batch++) {
		const double began = wall_time();

		if (pair.partner.is_parent)
			send_messages(messages);
		for (int i = 0; i < messages && !pair.partner.is_parent; i++)
			post_receive(poll_completion(end.completions));
		times[batch] = (wall_time() - began) * 1e3 / messages;
	}
	close_pair(&pair);
	printf("%.1f\n", median(times, BATCHES));
	return 0;
}
