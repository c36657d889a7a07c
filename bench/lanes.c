/*
 * Two scalable endpoints of one adapter are connected, and each thread sends and receives on a pair of lanes of its
 * own. Prints the nanoseconds for each message, with the messages of all threads counted.
 *
 *   lanes PROVIDER BYTES CPU [CPU]
 *
 * There is a thread for each CPU that is named. Every request is signalled.
 */
#include "bench/loopback.h"
#include "bench/partner.h"

#include <dat2/datx.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	LANES = 2,
	BURST = 32,
	LARGEST = 1 << 20,
	BATCHES = 9,
	BATCH_MICROSECONDS = 10000,
};

/* One thread's. Its two ends share an EVD. */
struct worker {
	_Alignas(4096) uint8_t in[LARGEST], out[LARGEST];
	struct end sender, receiver;
	DAT_LMR_CONTEXT key;
	const char *cpu;
	double rates[BATCHES]; /* messages in a microsecond */
};

static struct loopback adapter;
static struct worker workers[LANES];
static DAT_SEG_LENGTH size;
static pthread_barrier_t start;

static void prepare(struct worker *worker)
{
	DAT_EP_ATTR attr = { .service_type = DAT_SERVICE_TYPE_RC,
			     .max_recv_dtos = BURST,
			     .max_request_dtos = BURST,
			     .max_recv_iov = 1,
			     .max_request_iov = 1 };
	DAT_LMR_HANDLE lmr;

	memset(worker, 0, sizeof(*worker));
	MUST(dat_lmr_create(adapter.ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = worker },
			    sizeof(*worker), adapter.pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr, &worker->key,
			    NULL, NULL, NULL));
	make_evds(&adapter, &worker->sender, 4 * BURST);
	worker->receiver = worker->sender;
	make_endpoint(&adapter, &worker->sender, &attr);
	make_endpoint(&adapter, &worker->receiver, &attr);
}

static void connect_lanes(void)
{
	DAT_EVD_HANDLE events = workers[0].sender.connections;
	DAT_EP_HANDLE senders[LANES], receivers[LANES];
	DATX_SEP_HANDLE requester, acceptor;
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;

	for (int i = 0; i < LANES; i++) {
		senders[i] = workers[i].sender.ep;
		receivers[i] = workers[i].receiver.ep;
	}
	MUST(datx_sep_create(events, LANES, senders, &requester));
	MUST(datx_sep_create(events, LANES, receivers, &acceptor));
	/* Only an ordinary service point can choose a free qualifier. */
	MUST(dat_psp_create_any(adapter.ia, &qualifier, adapter.requests, DAT_PSP_CONSUMER_FLAG, &psp));
	MUST(dat_psp_free(psp));
	MUST(datx_sep_listen(adapter.ia, qualifier, adapter.requests, &psp));
	MUST(datx_sep_connect(requester, adapter.attr.ia_address_ptr, qualifier, DAT_TIMEOUT_INFINITE, 0, NULL));

	const DAT_EVENT request = expect(adapter.requests, DAT_CONNECTION_REQUEST_EVENT);

	MUST(datx_sep_accept(acceptor, request.event_data.cr_arrival_event_data.cr_handle, 0, NULL));
	expect(events, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect(events, DAT_CONNECTION_EVENT_ESTABLISHED);
}

static void move_burst(const struct worker *worker)
{
	DAT_LMR_TRIPLET in = { (uintptr_t)worker->in, size, worker->key };
	DAT_LMR_TRIPLET out = { (uintptr_t)worker->out, size, worker->key };

	for (int i = 0; i < BURST; i++)
		MUST(dat_ep_post_recv(worker->receiver.ep, 1, &in, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG));
	for (int i = 0; i < BURST; i++)
		MUST(dat_ep_post_send(worker->sender.ep, 1, &out, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG));
	for (int i = 0; i < 2 * BURST; i++)
		poll_completion(worker->sender.completions);
}

/* The threads work through the same spans of time, so their rates add up. */
static void *work(void *argument)
{
	struct worker *worker = argument;

	pin(worker->cpu);
	for (int batch = 0; batch < BATCHES; batch++) {
		pthread_barrier_wait(&start);

		const double began = wall_time();
		double elapsed;
		int messages = 0;

		do {
			move_burst(worker);
			messages += BURST;
			elapsed = wall_time() - began;
		} while (elapsed < BATCH_MICROSECONDS);
		worker->rates[batch] = messages / elapsed;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	const int count = argc - 3;
	pthread_t threads[LANES];
	double rates[BATCHES] = { 0 };

	require(count >= 1 && count <= LANES, "reading \"PROVIDER BYTES CPU [CPU]\"");
	size = (DAT_SEG_LENGTH)strtoul(argv[2], NULL, 10);
	require(size <= LARGEST, "reading a size of up to 1 MiB");
	open_adapter(&adapter, argv[1]);
	for (int i = 0; i < LANES; i++)
		prepare(&workers[i]);
	connect_lanes();
	pthread_barrier_init(&start, NULL, (unsigned)count);
	for (int i = 0; i < count; i++) {
		workers[i].cpu = argv[3 + i];
		require(pthread_create(&threads[i], NULL, work, &workers[i]) == 0, "pthread_create");
	}
	for (int i = 0; i < count; i++) {
		pthread_join(threads[i], NULL);
		for (int batch = 0; batch < BATCHES; batch++)
			rates[batch] += workers[i].rates[batch];
	}
	MUST(dat_ia_close(adapter.ia, DAT_CLOSE_ABRUPT_FLAG));
	printf("%.1f\n", 1e3 / median(rates, BATCHES));
	return 0;
}
