/*
 * Serves one example client: echoes its message, and lends it some memory to write and read.
 *
 *   example-server PROVIDER [QUALIFIER]
 *
 * PROVIDER is a name in dat.conf. QUALIFIER is to DAT what a port is to TCP.
 */
#include "common.h"

#include <endian.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

enum {
	BACKLOG = 4
};

static bool is_our_client(DAT_CR_HANDLE request)
{
	DAT_CR_PARAM param;
	check(dat_cr_query(request, DAT_CR_FIELD_ALL, &param), "dat_cr_query");
	/* Some transports pad private data, so it may be longer than what was sent. */
	return param.private_data_size >= (DAT_COUNT)sizeof(GREETING) &&
	       memcmp(param.private_data, GREETING, sizeof(GREETING)) == 0;
}

/* Every request must be answered, with an accept or a reject. */
static DAT_CR_HANDLE await_client(DAT_EVD_HANDLE listen_evd)
{
	for (;;) {
		DAT_EVENT event = await_event(listen_evd, DAT_CONNECTION_REQUEST_EVENT, DAT_TIMEOUT_INFINITE);
		DAT_CR_HANDLE request = event.event_data.cr_arrival_event_data.cr_handle;
		if (is_our_client(request))
			return request;
		check(dat_cr_reject(request, 0, NULL), "dat_cr_reject");
	}
}

/* The client cannot reach our memory without its address and key, so they go with the accept. */
static void accept_client(struct node *node, DAT_CR_HANDLE request)
{
	struct advertisement advertisement = {
		.address = htobe64(node->data.remote.virtual_address),
		.length = htobe32(node->data.remote.segment_length),
		.key = htobe32(node->data.remote.rmr_context),
	};
	check(dat_cr_accept(request, node->ep, sizeof(advertisement), &advertisement), "dat_cr_accept");
	await_event(node->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, TIMEOUT);
}

int main(int argc, char **argv)
{
	if (argc < 2 || argc > 3)
		fail("usage: %s PROVIDER [QUALIFIER]", argv[0]);
	DAT_CONN_QUAL qualifier = argc > 2 ? parse_qualifier(argv[2]) : DEFAULT_QUALIFIER;

	struct node node;
	node_open(&node, argv[1]);

	/* A public service point listens, and puts each request on an EVD. */
	DAT_EVD_HANDLE listen_evd;
	DAT_PSP_HANDLE psp;
	check(dat_evd_create(node.ia, BACKLOG, DAT_HANDLE_NULL, DAT_EVD_CR_FLAG, &listen_evd), "dat_evd_create");
	check(dat_psp_create(node.ia, qualifier, listen_evd, DAT_PSP_CONSUMER_FLAG, &psp), "dat_psp_create");
	printf("listening on %s, qualifier %" PRIu64 "\n", argv[1], qualifier);
	fflush(stdout);

	accept_client(&node, await_client(listen_evd));

	const char *message = receive_text(&node);
	printf("received \"%s\"\n", message);
	send_text(&node, message);

	/* The client's RDMA write and read happen now, with no call or event on this side. */
	await_event(node.connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED, TIMEOUT);
	printf("the client has gone, and left \"%.*s\" in this process's memory\n", DATA_SIZE, node.data.bytes);

	check(dat_psp_free(psp), "dat_psp_free");
	check(dat_evd_free(listen_evd), "dat_evd_free");
	node_close(&node);
	return 0;
}
