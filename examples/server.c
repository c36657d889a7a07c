/*
 * Serves one example client: echoes its message, and lends it some memory to write and read.
 *
 *   example-server PROVIDER [QUALIFIER]
 *
 * PROVIDER is a name in dat.conf. QUALIFIER is to DAT what a port is to TCP.
 */
#include "common.h"

#include <inttypes.h>

enum {
	BACKLOG = 4
};

/* Every request must be answered, with an accept or a reject. */
static DAT_CR_HANDLE await_client(DAT_EVD_HANDLE listen_evd)
{
	for (;;) {
		DAT_EVENT event = await_event(listen_evd, DAT_CONNECTION_REQUEST_EVENT, DAT_TIMEOUT_INFINITE);
		DAT_CR_HANDLE request = event.event_data.cr_arrival_event_data.cr_handle;
		if (is_example_client(request))
			return request;
		check(dat_cr_reject(request, 0, NULL), "dat_cr_reject");
	}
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

	accept_and_lend(await_client(listen_evd), node.ep, &node.data);
	await_event(node.connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, TIMEOUT);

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
