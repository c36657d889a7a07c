/*
 * Serves example clients from several threads, until it is interrupted. The main thread accepts each client and gives
 * it to a worker. Each worker sleeps in epoll on an EVD of its own, and all of them share one queue of receives.
 * One more thread takes the adapter's asynchronous events.
 *
 *   example-threaded-server PROVIDER [QUALIFIER]
 */
#include "common.h"

#include <dat2/dat_ib_extensions.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
	WORKERS = 3,
	/* A message that finds no buffer free waits for one, except on iWARP. */
	BUFFERS = 8,
	EVD_LENGTH = 256,
};

/* One thread's events. Only that thread dequeues them, so it needs no lock for its clients. */
struct loop {
	pthread_t thread;
	DAT_EVD_HANDLE evd;
	int epoll;
};

/* These are set before the workers start, and only read afterwards. */
static DAT_IA_HANDLE ia;
static DAT_EVD_HANDLE async_evd;
static DAT_PZ_HANDLE pz;
static DAT_SRQ_HANDLE srq;
static struct region buffers[BUFFERS];
static struct loop workers[WORKERS];
static int stop_signals;

/* A buffer's cookie is its address. Any thread may post to the SRQ. */
static void offer_buffer(struct region *buffer)
{
	check(dat_srq_post_recv(srq, 1, &buffer->local, (DAT_DTO_COOKIE){ .as_ptr = buffer }), "dat_srq_post_recv");
}

/* All of an endpoint's events go to one EVD, so its worker sees them in order, with the connection's end last. */
static void on_request(DAT_CR_HANDLE request)
{
	static unsigned accepted;

	if (!is_example_client(request)) {
		check(dat_cr_reject(request, 0, NULL), "dat_cr_reject");
		return;
	}
	struct region *lent = malloc(sizeof(*lent));
	if (!lent)
		fail("out of memory");
	*lent = region_create(ia, pz, DATA_SIZE, DAT_MEM_PRIV_ALL_FLAG);

	DAT_EVD_HANDLE evd = workers[accepted++ % WORKERS].evd;
	DAT_EP_HANDLE ep;
	check(dat_ep_create_with_srq(ia, pz, evd, evd, evd, srq, NULL, &ep), "dat_ep_create_with_srq");
	check(dat_set_consumer_context(ep, (DAT_CONTEXT){ .as_ptr = lent }), "dat_set_consumer_context");
	/* From here on the endpoint is the worker's, which may free it at any moment. */
	accept_and_lend(request, ep, lent);
}

/* A message is echoed from the buffer that it arrived in. Every other completion gives its buffer back. */
static void on_completion(const DAT_DTO_COMPLETION_EVENT_DATA *done)
{
	struct region *buffer = done->user_cookie.as_ptr;

	if (done->status == DAT_DTO_SUCCESS && done->operation == DAT_DTO_RECEIVE) {
		DAT_LMR_TRIPLET message = buffer->local;
		message.segment_length = done->transfered_length;
		if (dat_ep_post_send(done->ep_handle, 1, &message, done->user_cookie, DAT_COMPLETION_DEFAULT_FLAG) ==
		    DAT_SUCCESS)
			return;
	}
	offer_buffer(buffer);
}

/* An echo that was posted after the connection had ended is flushed behind this event, and still frees its buffer. */
static void on_connection_end(DAT_EP_HANDLE ep)
{
	DAT_CONTEXT context;
	check(dat_get_consumer_context(ep, &context), "dat_get_consumer_context");
	check(dat_ep_free(ep), "dat_ep_free");

	struct region *lent = context.as_ptr;
	printf("a client has gone, and left \"%.*s\"\n", DATA_SIZE, lent->bytes);
	region_free(lent);
	free(lent);
}

static void on_event(const DAT_EVENT *event)
{
	if (event->evd_handle == async_evd) {
		/* EP_BROKEN follows the end of each connection on an SRQ, and is no error. */
		if (event->event_number != DAT_ASYNC_ERROR_EP_BROKEN)
			fprintf(stderr, "the adapter reports event %#x\n", event->event_number);
		return;
	}
	switch ((int)event->event_number) {
	case DAT_CONNECTION_REQUEST_EVENT:
		on_request(event->event_data.cr_arrival_event_data.cr_handle);
		break;
	case DAT_DTO_COMPLETION_EVENT:
	case DAT_IB_DTO_EVENT: /* A peer's write with immediate data takes a receive too. */
		on_completion(&event->event_data.dto_completion_event_data);
		break;
	case DAT_CONNECTION_EVENT_ESTABLISHED:
		break;
	default:
		on_connection_end(event->event_data.connect_event_data.ep_handle);
	}
}

static void watch(const struct loop *loop, int descriptor)
{
	struct epoll_event wanted = { EPOLLIN, { .fd = descriptor } };
	if (epoll_ctl(loop->epoll, EPOLL_CTL_ADD, descriptor, &wanted) != 0)
		fail("epoll_ctl: %s", strerror(errno));
}

static void loop_open(struct loop *loop, DAT_EVD_HANDLE evd)
{
	DAT_CNO_HANDLE cno;
	DAT_FD descriptor;
	check(dat_cno_fd_create(ia, &descriptor, &cno), "dat_cno_fd_create");
	check(dat_evd_modify_cno(evd, cno), "dat_evd_modify_cno");

	loop->evd = evd;
	loop->epoll = epoll_create1(EPOLL_CLOEXEC);
	watch(loop, descriptor);
	watch(loop, stop_signals);
}

/* Nobody reads the signal, so its descriptor stays readable and ends every thread's loop. */
static void *loop_run(void *argument)
{
	const struct loop *loop = argument;

	for (struct epoll_event ready = { .data.fd = -1 }; ready.data.fd != stop_signals;) {
		if (epoll_wait(loop->epoll, &ready, 1, -1) < 0 && errno != EINTR)
			fail("epoll_wait: %s", strerror(errno));
		/* The CNO's descriptor stays readable until the EVD has been found empty. */
		for (DAT_EVENT event; dat_evd_dequeue(loop->evd, &event) == DAT_SUCCESS;)
			on_event(&event);
	}
	close(loop->epoll);
	return NULL;
}

static void loop_start(struct loop *loop, DAT_EVD_HANDLE evd)
{
	loop_open(loop, evd);
	int error = pthread_create(&loop->thread, NULL, loop_run, loop);
	if (error)
		fail("pthread_create: %s", strerror(error));
}

static DAT_EVD_HANDLE evd_create(DAT_EVD_FLAGS streams)
{
	DAT_EVD_HANDLE evd;
	check(dat_evd_create(ia, EVD_LENGTH, DAT_HANDLE_NULL, streams, &evd), "dat_evd_create");
	return evd;
}

int main(int argc, char **argv)
{
	if (argc < 2 || argc > 3)
		fail("usage: %s PROVIDER [QUALIFIER]", argv[0]);
	DAT_CONN_QUAL qualifier = argc > 2 ? parse_qualifier(argv[2]) : DEFAULT_QUALIFIER;
	setvbuf(stdout, NULL, _IOLBF, 0);

	/* The other threads inherit this mask, so the signals reach only the descriptor. */
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	stop_signals = signalfd(-1, &signals, SFD_CLOEXEC);

	check(dat_ia_open(argv[1], EVD_LENGTH, &async_evd, &ia), "dat_ia_open");
	check(dat_pz_create(ia, &pz), "dat_pz_create");

	DAT_SRQ_ATTR attributes = { .max_recv_dtos = BUFFERS, .max_recv_iov = 1 };
	check(dat_srq_create(ia, pz, &attributes, &srq), "dat_srq_create");
	for (size_t i = 0; i < BUFFERS; i++) {
		buffers[i] = region_create(ia, pz, MESSAGE_SIZE, DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
		offer_buffer(&buffers[i]);
	}

	struct loop monitor;
	loop_start(&monitor, async_evd);
	for (size_t i = 0; i < WORKERS; i++)
		loop_start(&workers[i], evd_create(DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG));

	struct loop listener;
	DAT_PSP_HANDLE psp;
	loop_open(&listener, evd_create(DAT_EVD_CR_FLAG));
	check(dat_psp_create(ia, qualifier, listener.evd, DAT_PSP_CONSUMER_FLAG, &psp), "dat_psp_create");
	printf("listening on %s, qualifier %" PRIu64 "\n", argv[1], qualifier);
	loop_run(&listener);

	/* The threads end first, since the close frees every DAT object and closes the CNOs' descriptors. */
	pthread_join(monitor.thread, NULL);
	for (size_t i = 0; i < WORKERS; i++)
		pthread_join(workers[i].thread, NULL);
	check(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG), "dat_ia_close");
	return 0;
}
