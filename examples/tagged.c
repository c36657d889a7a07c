/*
 * Does with tagged messages what server.c and client.c do: a text and a block of data go to the server and come back.
 *
 *   example-tagged PROVIDER QUALIFIER [HOST]
 *
 * With a HOST it is the client, and without one the server.
 */
#include "common.h"

#include <dat2/datx.h>
#include <string.h>

enum {
	TAG_TEXT,
	TAG_DATA,
	TAG_COUNT
};

static DAT_IA_HANDLE ia;
static DAT_EVD_HANDLE transfers, connections;
static DATX_TAGQ_HANDLE tagq;
static DAT_EP_HANDLE ep;
static struct region inbox[TAG_COUNT], outbox[TAG_COUNT];

/* Each buffer is sent only once, so we need no event to tell us when it is free again. */
static void send_tagged(DAT_UINT64 tag, const struct region *from, DAT_SEG_LENGTH length)
{
	DATX_BUFFER buffer = { from->lmr, from->bytes, length };
	check(datx_tag_send(ep, &buffer, tag, DAT_FALSE, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_SUPPRESS_FLAG),
	      "datx_tag_send");
}

/* It does not matter whether the message has come yet, or which others came before it. Returns its length. */
static DAT_SEG_LENGTH receive_tagged(DAT_UINT64 tag)
{
	DATX_BUFFER buffer = { inbox[tag].lmr, inbox[tag].bytes, DATA_SIZE };
	check(datx_tag_recv(tagq, &buffer, &(DATX_MATCH){ .tag = tag }, (DAT_DTO_COOKIE){ 0 }), "datx_tag_recv");

	DAT_EVENT event = await_event(transfers, DATX_TAG_RECV_EVENT, TIMEOUT);
	if (event.event_data.dto_completion_event_data.status != DAT_DTO_SUCCESS)
		fail("the receive failed");
	return event.event_data.dto_completion_event_data.transfered_length;
}

static void run_server(DAT_CONN_QUAL qualifier)
{
	DAT_EVD_HANDLE requests = listen_on(ia, qualifier);
	check(dat_cr_accept(await_request(requests), ep, 0, NULL), "dat_cr_accept");
	await_event(connections, DAT_CONNECTION_EVENT_ESTABLISHED, TIMEOUT);

	/* The text was sent first, but the receiver chooses the order. */
	send_tagged(TAG_DATA, &inbox[TAG_DATA], receive_tagged(TAG_DATA));
	send_tagged(TAG_TEXT, &inbox[TAG_TEXT], receive_tagged(TAG_TEXT));
	printf("received the data, and then \"%.*s\"\n", DATA_SIZE, inbox[TAG_TEXT].bytes);
}

static void run_client(DAT_CONN_QUAL qualifier, const char *host)
{
	connect_to(ia, ep, host, qualifier);
	await_event(connections, DAT_CONNECTION_EVENT_ESTABLISHED, DAT_TIMEOUT_INFINITE);

	const char text[] = "hello, server";
	memcpy(outbox[TAG_TEXT].bytes, text, sizeof(text));
	memset(outbox[TAG_DATA].bytes, 'x', DATA_SIZE);
	send_tagged(TAG_TEXT, &outbox[TAG_TEXT], sizeof(text));
	send_tagged(TAG_DATA, &outbox[TAG_DATA], DATA_SIZE);
	for (DAT_UINT64 tag = 0; tag < TAG_COUNT; tag++) {
		receive_tagged(tag);
		if (memcmp(inbox[tag].bytes, outbox[tag].bytes, DATA_SIZE) != 0)
			fail("what came back differs from what was sent");
	}
	printf("sent \"%s\" and %d bytes of data, and received the same back\n", text, DATA_SIZE);
	check(dat_ep_disconnect(ep, DAT_CLOSE_GRACEFUL_FLAG), "dat_ep_disconnect");
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 4)
		fail("usage: %s PROVIDER QUALIFIER [HOST]", argv[0]);
	DAT_CONN_QUAL qualifier = parse_qualifier(argv[2]);

	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_PZ_HANDLE pz;
	check(dat_ia_open(argv[1], 16, &async_evd, &ia), "dat_ia_open");
	check(dat_pz_create(ia, &pz), "dat_pz_create");
	for (size_t tag = 0; tag < TAG_COUNT; tag++) {
		inbox[tag] = region_create(ia, pz, DATA_SIZE, DAT_MEM_PRIV_ALL_FLAG);
		outbox[tag] = region_create(ia, pz, DATA_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	}
	transfers = evd_open(ia, DAT_EVD_DTO_FLAG);
	connections = evd_open(ia, DAT_EVD_CONNECTION_FLAG);
	check(datx_tagq_create(pz, transfers, NULL, &tagq), "datx_tagq_create");
	check(datx_tag_ep_create(tagq, connections, TAG_COUNT, &ep), "datx_tag_ep_create");

	if (argc > 3)
		run_client(qualifier, argv[3]);
	else
		run_server(qualifier);
	await_event(connections, DAT_CONNECTION_EVENT_DISCONNECTED, TIMEOUT);

	/* An abrupt close frees every DAT object. */
	check(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG), "dat_ia_close");
	return 0;
}
