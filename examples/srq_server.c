/*
 * Serves any number of example clients at once, from one thread, until it is interrupted. Their messages share one
 * pool of receives, and the program sleeps in an epoll loop of its own.
 *
 *   example-srq-server PROVIDER [QUALIFIER]
 */
#include "common.h"

#include <dat2/dat_ib_extensions.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

enum {
	/* However many clients there are. A message that finds none free waits for one, except on iWARP. */
	BUFFERS = 4,
	EVD_LENGTH = 256,
};

struct server {
	DAT_IA_HANDLE ia;
	DAT_PZ_HANDLE pz;
	DAT_SRQ_HANDLE srq;
	/* Any streams may share an EVD. With one for all, a client's completions come before its connection's end. */
	DAT_EVD_HANDLE evd;
	DAT_EVD_HANDLE async_evd;
	DAT_FD cno_descriptor;
	struct region buffers[BUFFERS];
};

/* An endpoint's context. */
struct client {
	struct region lent;
};

/* A buffer's cookie is its address. It goes round: receive, echo, and back to the SRQ. */
static void offer_buffer(const struct server *server, struct region *buffer)
{
	check(dat_srq_post_recv(server->srq, 1, &buffer->local, (DAT_DTO_COOKIE){ .as_ptr = buffer }),
	      "dat_srq_post_recv");
}

static void server_open(struct server *server, char *provider, DAT_CONN_QUAL qualifier)
{
	server->async_evd = DAT_HANDLE_NULL;
	check(dat_ia_open(provider, EVD_LENGTH, &server->async_evd, &server->ia), "dat_ia_open");
	check(dat_pz_create(server->ia, &server->pz), "dat_pz_create");

	/* A CNO gathers EVDs behind one descriptor, which is readable when any of them has an event. */
	DAT_CNO_HANDLE cno;
	DAT_EVD_FLAGS streams = DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG;
	check(dat_cno_fd_create(server->ia, &server->cno_descriptor, &cno), "dat_cno_fd_create");
	check(dat_evd_create(server->ia, EVD_LENGTH, cno, streams, &server->evd), "dat_evd_create");
	check(dat_evd_modify_cno(server->async_evd, cno), "dat_evd_modify_cno");

	DAT_SRQ_ATTR attributes = { .max_recv_dtos = BUFFERS, .max_recv_iov = 1 };
	check(dat_srq_create(server->ia, server->pz, &attributes, &server->srq), "dat_srq_create");
	for (size_t i = 0; i < BUFFERS; i++) {
		server->buffers[i] = region_create(server->ia, server->pz, MESSAGE_SIZE, DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
		offer_buffer(server, &server->buffers[i]);
	}

	DAT_PSP_HANDLE psp;
	check(dat_psp_create(server->ia, qualifier, server->evd, DAT_PSP_CONSUMER_FLAG, &psp), "dat_psp_create");
}

/* Each client gets an endpoint and some memory. */
static void on_request(const struct server *server, DAT_CR_HANDLE request)
{
	if (!is_example_client(request)) {
		check(dat_cr_reject(request, 0, NULL), "dat_cr_reject");
		return;
	}
	struct client *client = calloc(1, sizeof(*client));
	if (!client)
		fail("out of memory");
	client->lent = region_create(server->ia, server->pz, DATA_SIZE, DAT_MEM_PRIV_ALL_FLAG);

	DAT_EP_HANDLE ep;
	check(dat_ep_create_with_srq(server->ia, server->pz, server->evd, server->evd, server->evd, server->srq, NULL,
				     &ep),
	      "dat_ep_create_with_srq");
	check(dat_set_consumer_context(ep, (DAT_CONTEXT){ .as_ptr = client }), "dat_set_consumer_context");
	accept_and_lend(request, ep, &client->lent);
}

/* A peer's write with immediate data takes a receive too, and comes as an extension's event. */
static bool is_completion(const DAT_EVENT *event)
{
	return event->event_number == DAT_DTO_COMPLETION_EVENT || (int)event->event_number == DAT_IB_DTO_EVENT;
}

static struct client *client_of(DAT_EP_HANDLE ep)
{
	DAT_CONTEXT context;
	check(dat_get_consumer_context(ep, &context), "dat_get_consumer_context");
	return context.as_ptr;
}

/* A client that sends more than it may loses that message, and the others are still served. */
static void echo(const struct server *server, DAT_EP_HANDLE ep, struct region *buffer, DAT_SEG_LENGTH length)
{
	DAT_LMR_TRIPLET message = buffer->local;
	message.segment_length = length;
	DAT_RETURN status =
		dat_ep_post_send(ep, 1, &message, (DAT_DTO_COOKIE){ .as_ptr = buffer }, DAT_COMPLETION_DEFAULT_FLAG);
	if (status != DAT_SUCCESS)
		offer_buffer(server, buffer);
}

static void on_completion(const struct server *server, const DAT_DTO_COMPLETION_EVENT_DATA *completion)
{
	struct region *buffer = completion->user_cookie.as_ptr;
	if (completion->status == DAT_DTO_SUCCESS && completion->operation == DAT_DTO_RECEIVE)
		echo(server, completion->ep_handle, buffer, completion->transfered_length);
	else
		offer_buffer(server, buffer);
}

static void on_connection_end(DAT_EP_HANDLE ep)
{
	struct client *client = client_of(ep);
	check(dat_ep_free(ep), "dat_ep_free");
	printf("a client has gone, and left \"%.*s\"\n", DATA_SIZE, client->lent.bytes);
	region_free(&client->lent);
	free(client);
}

/* The descriptor stays readable until each EVD has been found empty. */
static void take_events(const struct server *server)
{
	DAT_EVENT event;
	while (dat_evd_dequeue(server->evd, &event) == DAT_SUCCESS) {
		if (event.event_number == DAT_CONNECTION_REQUEST_EVENT)
			on_request(server, event.event_data.cr_arrival_event_data.cr_handle);
		else if (is_completion(&event))
			on_completion(server, &event.event_data.dto_completion_event_data);
		else if (event.event_number != DAT_CONNECTION_EVENT_ESTABLISHED)
			on_connection_end(event.event_data.connect_event_data.ep_handle);
	}
	/* EP_BROKEN follows the end of each connection on a shared queue, and is no error. */
	while (dat_evd_dequeue(server->async_evd, &event) == DAT_SUCCESS)
		if (event.event_number != DAT_ASYNC_ERROR_EP_BROKEN)
			fprintf(stderr, "the adapter reports event %#x\n", event.event_number);
}

/* A descriptor of the program's own, for the same loop. */
static int open_stop_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void watch(int loop, int descriptor)
{
	if (epoll_ctl(loop, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){ EPOLLIN, { .fd = descriptor } }) != 0)
		fail("epoll_ctl: %s", strerror(errno));
}

int main(int argc, char **argv)
{
	if (argc < 2 || argc > 3)
		fail("usage: %s PROVIDER [QUALIFIER]", argv[0]);
	DAT_CONN_QUAL qualifier = argc > 2 ? parse_qualifier(argv[2]) : DEFAULT_QUALIFIER;
	setvbuf(stdout, NULL, _IOLBF, 0);

	static struct server server;
	server_open(&server, argv[1], qualifier);

	int loop = epoll_create1(EPOLL_CLOEXEC);
	int stop_signals = open_stop_signals();
	watch(loop, server.cno_descriptor);
	watch(loop, stop_signals);
	printf("listening on %s, qualifier %" PRIu64 "\n", argv[1], qualifier);

	for (struct epoll_event ready = { .data.fd = -1 }; ready.data.fd != stop_signals; take_events(&server))
		if (epoll_wait(loop, &ready, 1, -1) < 0 && errno != EINTR)
			fail("epoll_wait: %s", strerror(errno));

	/* An abrupt close ends the connections that are left, and frees every DAT object. */
	check(dat_ia_close(server.ia, DAT_CLOSE_ABRUPT_FLAG), "dat_ia_close");
	return 0;
}
