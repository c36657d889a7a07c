/*
 * One connect and one accept join four lanes. A thread on each sends a message, or receives it.
 *
 *   example-scalable PROVIDER QUALIFIER [HOST]
 *
 * With a HOST it is the client, and without one the server.
 */
#include "common.h"

#include <dat2/datx.h>
#include <pthread.h>

enum {
	LANES = 4
};

/* Each lane has its own EVDs and buffers, so the threads share no lock. */
static struct node lanes[LANES];
static DAT_IA_HANDLE ia;
static DAT_EVD_HANDLE connections;
static DATX_SEP_HANDLE sep;

static void *send_on_lane(void *argument)
{
	struct node *lane = argument;
	char text[MESSAGE_SIZE];
	snprintf(text, sizeof(text), "lane %td", lane - lanes);
	send_text(lane, text);
	return NULL;
}

static void *receive_on_lane(void *argument)
{
	receive_text(argument);
	return NULL;
}

/* Returns the number of lanes, which is the smaller of the two ends' counts. */
static size_t run_threads(void *(*body)(void *))
{
	DAT_EVENT event = await_event(connections, DAT_CONNECTION_EVENT_ESTABLISHED, DAT_TIMEOUT_INFINITE);
	size_t count = (size_t)event.event_extension_data[0];
	pthread_t threads[LANES];
	for (size_t i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, body, &lanes[i]) != 0)
			fail("cannot start a thread");
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return count;
}

static void run_server(DAT_CONN_QUAL qualifier)
{
	DAT_EVD_HANDLE requests = evd_open(ia, DAT_EVD_CR_FLAG);
	DAT_PSP_HANDLE psp;
	check(datx_sep_listen(ia, qualifier, requests, &psp), "datx_sep_listen");
	say_listening();
	check(datx_sep_accept(sep, await_request(requests), 0, NULL), "datx_sep_accept");

	size_t count = run_threads(receive_on_lane);
	printf("received");
	for (size_t i = 0; i < count; i++)
		printf(" \"%s\"", lanes[i].inbox.bytes);
	putchar('\n');
}

static void run_client(DAT_CONN_QUAL qualifier, const char *host)
{
	struct sockaddr_storage address = resolve(ia, host);
	check(datx_sep_connect(sep, (DAT_IA_ADDRESS_PTR)&address, qualifier, TIMEOUT, 0, NULL), "datx_sep_connect");
	printf("sent on %zu lanes\n", run_threads(send_on_lane));
	check(datx_sep_disconnect(sep, DAT_CLOSE_GRACEFUL_FLAG), "datx_sep_disconnect");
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

	/* Lanes are ordinary endpoints. The whole reports the connection's events for them. */
	DAT_EP_HANDLE endpoints[LANES];
	for (size_t i = 0; i < LANES; i++) {
		node_make(&lanes[i], ia, pz);
		endpoints[i] = lanes[i].ep;
	}
	connections = evd_open(ia, DAT_EVD_CONNECTION_FLAG);
	check(datx_sep_create(connections, LANES, endpoints, &sep), "datx_sep_create");

	if (argc > 3)
		run_client(qualifier, argv[3]);
	else
		run_server(qualifier);
	await_event(connections, DAT_CONNECTION_EVENT_DISCONNECTED, TIMEOUT);

	/* An abrupt close frees every DAT object. */
	check(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG), "dat_ia_close");
	return 0;
}
