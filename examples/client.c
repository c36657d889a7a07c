/*
 * Connects to the example server, exchanges a message, then writes to its memory and reads that back.
 *
 *   example-client PROVIDER HOST [QUALIFIER]
 *
 * PROVIDER is a name in dat.conf. HOST is the name, IPv4 address or IPv6 address of the server's adapter.
 */
#include "common.h"

#include <endian.h>
#include <string.h>

/* Returns the memory that the server lends us. */
static DAT_RMR_TRIPLET connect_to_server(struct node *node, const char *host, DAT_CONN_QUAL qualifier)
{
	struct sockaddr_storage address = resolve(node->ia, host);
	char greeting[] = GREETING;
	check(dat_ep_connect(node->ep, (DAT_IA_ADDRESS_PTR)&address, qualifier, TIMEOUT, sizeof(greeting), greeting,
			     DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG),
	      "dat_ep_connect");

	/* The connect has its own time-out, so an event is sure to come. */
	DAT_EVENT event = await_event(node->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, DAT_TIMEOUT_INFINITE);
	const DAT_CONNECTION_EVENT_DATA *answer = &event.event_data.connect_event_data;

	struct advertisement advertisement;
	if (answer->private_data_size < (DAT_COUNT)sizeof(advertisement))
		fail("the server did not say where its memory is");
	memcpy(&advertisement, answer->private_data, sizeof(advertisement));
	return (DAT_RMR_TRIPLET){
		.virtual_address = be64toh(advertisement.address),
		.segment_length = be32toh(advertisement.length),
		.rmr_context = be32toh(advertisement.key),
	};
}

/* Send and receive are two-sided: the receiver chooses the buffer, and is told when it is filled. */
static void exchange_message(struct node *node)
{
	const char *message = "hello, server";
	send_text(node, message);
	const char *echo = receive_text(node);
	if (strcmp(echo, message) != 0)
		fail("sent \"%s\" but got back \"%s\"", message, echo);
	printf("sent \"%s\" and received its echo\n", message);
}

/* RDMA is one-sided: we name the memory at both ends, and the server's program takes no part. */
static void write_and_read(struct node *node, const DAT_RMR_TRIPLET *remote)
{
	if (remote->segment_length != DATA_SIZE)
		fail("the server lends %u bytes, not %d", remote->segment_length, DATA_SIZE);

	/* A string for the server to print, then a pattern that would show any byte lost. */
	char expected[DATA_SIZE] = "written by RDMA";
	for (size_t i = strlen(expected) + 1; i < DATA_SIZE; i++)
		expected[i] = (char)(i % 127 + 1);

	DAT_DTO_COOKIE cookie = { 0 };
	memcpy(node->data.bytes, expected, DATA_SIZE);
	check(dat_ep_post_rdma_write(node->ep, 1, &node->data.local, cookie, remote, DAT_COMPLETION_DEFAULT_FLAG),
	      "dat_ep_post_rdma_write");
	await_completion(node->request_evd, "RDMA write");

	/* Only after its completion is the buffer ours again. */
	memset(node->data.bytes, 0, DATA_SIZE);
	check(dat_ep_post_rdma_read(node->ep, 1, &node->data.local, cookie, remote, DAT_COMPLETION_DEFAULT_FLAG),
	      "dat_ep_post_rdma_read");
	await_completion(node->request_evd, "RDMA read");

	if (memcmp(node->data.bytes, expected, DATA_SIZE) != 0)
		fail("what was read differs from what was written");
	printf("wrote %d bytes to the server's memory and read the same back\n", DATA_SIZE);
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 4)
		fail("usage: %s PROVIDER HOST [QUALIFIER]", argv[0]);
	DAT_CONN_QUAL qualifier = argc > 3 ? parse_qualifier(argv[3]) : DEFAULT_QUALIFIER;

	struct node node;
	node_open(&node, argv[1]);
	DAT_RMR_TRIPLET server_memory = connect_to_server(&node, argv[2], qualifier);
	printf("connected to %s\n", argv[2]);

	exchange_message(&node);
	write_and_read(&node, &server_memory);

	check(dat_ep_disconnect(node.ep, DAT_CLOSE_GRACEFUL_FLAG), "dat_ep_disconnect");
	await_event(node.connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED, TIMEOUT);
	printf("disconnected\n");

	node_close(&node);
	return 0;
}
