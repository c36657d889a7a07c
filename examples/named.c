/*
 * A client finds its server by a host and a name. Neither knows the qualifier beforehand, and it works on ucm too.
 *
 *   example-named PROVIDER NAME [HOST]
 *
 * With a HOST it is the client, and without one the server.
 */
#include "common.h"

#include <dat2/datx.h>
#include <netinet/in.h>

static void run_server(struct node *node, const char *name)
{
	DAT_EVD_HANDLE requests = evd_open(node->ia, DAT_EVD_CR_FLAG);
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;
	check(dat_psp_create_any(node->ia, &qualifier, requests, DAT_PSP_CONSUMER_FLAG, &psp), "dat_psp_create_any");
	/* Null answers on the adapter's own IP address. The name goes with the service point. */
	check(datx_name_publish(psp, name, NULL), "datx_name_publish");
	say_listening();

	check(dat_cr_accept(await_request(requests), node->ep, 0, NULL), "dat_cr_accept");
	await_event(node->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, TIMEOUT);
	printf("received \"%s\"\n", receive_text(node));
}

static void run_client(struct node *node, const char *name, const char *host)
{
	struct sockaddr_storage at = resolve(node->ia, host);
	DAT_SOCK_ADDR6 address;
	DAT_CONN_QUAL qualifier;
	/* It keeps asking, so the server may start later. */
	check(datx_name_resolve(node->ia, (DAT_SOCK_ADDR *)&at, name, TIMEOUT, &address, &qualifier),
	      "datx_name_resolve");
	check(dat_ep_connect(node->ep, (DAT_IA_ADDRESS_PTR)&address, qualifier, TIMEOUT, 0, NULL, DAT_QOS_BEST_EFFORT,
			     DAT_CONNECT_DEFAULT_FLAG),
	      "dat_ep_connect");
	await_event(node->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, DAT_TIMEOUT_INFINITE);

	send_text(node, "hello, server");
	printf("found \"%s\" at qualifier %llu\n", name, (unsigned long long)qualifier);
	check(dat_ep_disconnect(node->ep, DAT_CLOSE_GRACEFUL_FLAG), "dat_ep_disconnect");
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 4)
		fail("usage: %s PROVIDER NAME [HOST]", argv[0]);

	static struct node node;
	node_open(&node, argv[1]);
	if (argc > 3)
		run_client(&node, argv[2], argv[3]);
	else
		run_server(&node, argv[2]);
	await_event(node.connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED, TIMEOUT);

	/* An abrupt close frees every DAT object. */
	check(dat_ia_close(node.ia, DAT_CLOSE_ABRUPT_FLAG), "dat_ia_close");
	return 0;
}
