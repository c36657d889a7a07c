/*
 * The client sends on eight connections, whose requests share one budget of four. The server's endpoints are ordinary.
 *
 *   example-stx PROVIDER QUALIFIER [HOST]
 *
 * With a HOST it is the client, and without one the server.
 */
#include "common.h"

#include <dat2/datx.h>

enum {
	CONNECTIONS = 8,
	BUDGET = 4
};

static DAT_IA_HANDLE ia;
static DAT_PZ_HANDLE pz;

static void run_server(DAT_CONN_QUAL qualifier)
{
	static struct node nodes[CONNECTIONS];
	DAT_EVD_HANDLE requests = listen_on(ia, qualifier);
	for (size_t i = 0; i < CONNECTIONS; i++) {
		node_make(&nodes[i], ia, pz);
		check(dat_cr_accept(await_request(requests), nodes[i].ep, 0, NULL), "dat_cr_accept");
		await_event(nodes[i].connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, TIMEOUT);
	}
	for (size_t i = 0; i < CONNECTIONS; i++) {
		receive_text(&nodes[i]);
		await_event(nodes[i].connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED, TIMEOUT);
	}
	printf("received \"%s\" on %d connections\n", nodes[0].inbox.bytes, CONNECTIONS);
}

/* A full context refuses a post, and each completion that is dequeued frees a place. Returns the number of refusals. */
static int send_on_each(const DAT_EP_HANDLE *endpoints, DAT_EVD_HANDLE completions)
{
	static struct region outbox;
	outbox = region_create(ia, pz, sizeof("hello"), DAT_MEM_PRIV_LOCAL_READ_FLAG);
	snprintf(outbox.bytes, outbox.local.segment_length, "hello");

	int refusals = 0;
	for (size_t sent = 0; sent < CONNECTIONS;) {
		DAT_RETURN status = dat_ep_post_send(endpoints[sent], 1, &outbox.local, (DAT_DTO_COOKIE){ 0 },
						     DAT_COMPLETION_DEFAULT_FLAG);
		if (DAT_GET_TYPE(status) == DAT_INSUFFICIENT_RESOURCES) {
			await_completion(completions, "send");
			refusals++;
		} else {
			check(status, "dat_ep_post_send");
			sent++;
		}
	}
	for (int completed = refusals; completed < CONNECTIONS; completed++)
		await_completion(completions, "send");
	return refusals;
}

static void run_client(DAT_CONN_QUAL qualifier, const char *host)
{
	/* This one short EVD would serve any number of endpoints. */
	DAT_EVD_HANDLE completions = evd_open(ia, DAT_EVD_DTO_FLAG);
	DAT_EVD_HANDLE connections = evd_open(ia, DAT_EVD_CONNECTION_FLAG);
	DATX_STX_HANDLE stx;
	check(datx_stx_create(completions, BUDGET, &stx), "datx_stx_create");

	DAT_EP_HANDLE endpoints[CONNECTIONS];
	for (size_t i = 0; i < CONNECTIONS; i++) {
		check(datx_stx_ep_create(stx, pz, DAT_HANDLE_NULL, connections, DAT_HANDLE_NULL, NULL, &endpoints[i]),
		      "datx_stx_ep_create");
		connect_to(ia, endpoints[i], host, qualifier);
		await_event(connections, DAT_CONNECTION_EVENT_ESTABLISHED, DAT_TIMEOUT_INFINITE);
	}
	printf("sent %d messages, and waited for a place %d times\n", CONNECTIONS,
	       send_on_each(endpoints, completions));
	for (size_t i = 0; i < CONNECTIONS; i++) {
		check(dat_ep_disconnect(endpoints[i], DAT_CLOSE_GRACEFUL_FLAG), "dat_ep_disconnect");
		await_event(connections, DAT_CONNECTION_EVENT_DISCONNECTED, TIMEOUT);
	}
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 4)
		fail("usage: %s PROVIDER QUALIFIER [HOST]", argv[0]);
	DAT_CONN_QUAL qualifier = parse_qualifier(argv[2]);

	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	check(dat_ia_open(argv[1], 16, &async_evd, &ia), "dat_ia_open");
	check(dat_pz_create(ia, &pz), "dat_pz_create");
	if (argc > 3)
		run_client(qualifier, argv[3]);
	else
		run_server(qualifier);

	/* An abrupt close frees every DAT object. */
	check(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG), "dat_ia_close");
	return 0;
}
