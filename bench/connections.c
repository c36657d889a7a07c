/*
 * What many connections between two processes cost. Prints one figure.
 *
 *   connections dequeue|memory|time|footprint PROVIDER COUNT CPU CPU
 *
 *   dequeue    nanoseconds for an empty dat_evd_dequeue on the EVD that they share, all having carried a message
 *   memory     resident KiB for each, after heavy traffic and a rest
 *   time       microseconds to make and connect each
 *   footprint  resident KiB for each, after one message
 *
 * Memory is that of the end which grew more, shared pages counted in full. A first connection, which pays for what
 * is done only once, is left out of the last three.
 */
#include "bench/pair.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	DEPTH = 16,
	LARGEST = 1 << 20,
	REST_SECONDS = 2,
	DEQUEUE_BATCHES = 101,
	DEQUEUES = 10000,
};

struct crowd {
	struct pair pair;
	struct end shared; /* Its endpoint is the newest. */
	DAT_LMR_CONTEXT key;
	DAT_EP_HANDLE *endpoints;
	int count;
};

static uint8_t buffer[LARGEST];

static void open_crowd(struct crowd *crowd, int most)
{
	const struct loopback *adapter = &crowd->pair.adapter;
	DAT_LMR_HANDLE lmr;

	crowd->endpoints = calloc((size_t)most, sizeof(*crowd->endpoints));
	require(crowd->endpoints, "calloc");
	memset(buffer, 1, sizeof(buffer));
	make_evds(adapter, &crowd->shared, 4 * DEPTH);
	MUST(dat_lmr_create(adapter->ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = buffer }, LARGEST,
			    adapter->pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr, &crowd->key, NULL, NULL, NULL));
}

static void grow_to(struct crowd *crowd, int count)
{
	DAT_EP_ATTR attr = { .service_type = DAT_SERVICE_TYPE_RC,
			     .max_message_size = LARGEST,
			     .max_recv_dtos = DEPTH,
			     .max_request_dtos = DEPTH,
			     .max_recv_iov = 1,
			     .max_request_iov = 1 };

	while (crowd->count < count) {
		make_endpoint(&crowd->pair.adapter, &crowd->shared, &attr);
		connect_pair(&crowd->pair, &crowd->shared, DAT_CONNECTION_REQUEST_EVENT,
			     DAT_CONNECTION_EVENT_ESTABLISHED);
		crowd->endpoints[crowd->count++] = crowd->shared.ep;
	}
}

/* That many messages each way at once. */
static void exchange(const struct crowd *crowd, DAT_EP_HANDLE ep, int messages, DAT_SEG_LENGTH size)
{
	DAT_LMR_TRIPLET segment = { (uintptr_t)buffer, size, crowd->key };

	for (int i = 0; i < messages; i++)
		MUST(dat_ep_post_recv(ep, 1, &segment, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG));
	meet(&crowd->pair.partner);
	for (int i = 0; i < messages; i++)
		MUST(dat_ep_post_send(ep, 1, &segment, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG));
	for (int i = 0; i < 2 * messages; i++)
		expect(crowd->shared.completions, DAT_DTO_COMPLETION_EVENT);
}

static void use_lightly(const struct crowd *crowd)
{
	for (int i = 0; i < crowd->count; i++)
		exchange(crowd, crowd->endpoints[i], 1, 8);
}

/* Enough of each size to go round whichever ring carries it. */
static void use_heavily(const struct crowd *crowd)
{
	static const struct {
		int bursts, messages;
		DAT_SEG_LENGTH size;
	} traffic[] = { { 64, DEPTH, 8 }, { 16, DEPTH, 4096 }, { 1, DEPTH, 65536 }, { 1, 2, LARGEST } };

	for (int i = 0; i < crowd->count; i++)
		for (size_t kind = 0; kind < sizeof(traffic) / sizeof(*traffic); kind++)
			for (int burst = 0; burst < traffic[kind].bursts; burst++)
				exchange(crowd, crowd->endpoints[i], traffic[kind].messages, traffic[kind].size);
	sleep(REST_SECONDS);
}

/* From the page tables: the count in statm is approximate. */
static double resident_kib(void)
{
	static const char label[] = "Rss:";
	FILE *file = fopen("/proc/self/smaps_rollup", "r");
	char line[256];
	double size = 0;

	require(file, "opening smaps_rollup");
	while (fgets(line, sizeof(line), file))
		if (strncmp(line, label, strlen(label)) == 0)
			size = strtod(line + strlen(label), NULL);
	fclose(file);
	return size;
}

static double memory_for_each(struct crowd *crowd, int count, void (*use)(const struct crowd *))
{
	grow_to(crowd, 1);
	use(crowd);

	const double before = resident_kib();

	grow_to(crowd, 1 + count);
	use(crowd);

	const double ours = resident_kib() - before;
	double theirs = ours;

	trade(&crowd->pair.partner, &theirs, sizeof(theirs));
	return (ours > theirs ? ours : theirs) / count;
}

static double time_for_each(struct crowd *crowd, int count)
{
	grow_to(crowd, 1);

	const double began = wall_time();

	grow_to(crowd, 1 + count);
	return (wall_time() - began) / count;
}

static double time_empty_dequeue(struct crowd *crowd, int count)
{
	double times[DEQUEUE_BATCHES];
	DAT_EVENT event;

	grow_to(crowd, count);
	use_lightly(crowd);
	if (!crowd->pair.partner.is_parent)
		return 0;
	for (int batch = 0; batch < DEQUEUE_BATCHES; batch++) {
		const double began = wall_time();

		for (int i = 0; i < DEQUEUES; i++)
			if (DAT_GET_TYPE(dat_evd_dequeue(crowd->shared.completions, &event)) != DAT_QUEUE_EMPTY)
				require(false, "an empty dequeue");
		times[batch] = (wall_time() - began) * 1e3 / DEQUEUES;
	}
	return median(times, DEQUEUE_BATCHES);
}

static double measure(struct crowd *crowd, const char *what, int count)
{
	if (strcmp(what, "dequeue") == 0)
		return time_empty_dequeue(crowd, count);
	if (strcmp(what, "time") == 0)
		return time_for_each(crowd, count);
	if (strcmp(what, "memory") == 0)
		return memory_for_each(crowd, count, use_heavily);
	require(strcmp(what, "footprint") == 0, "reading what to measure");
	return memory_for_each(crowd, count, use_lightly);
}

int main(int argc, char **argv)
{
	require(argc == 6, "reading \"dequeue|memory|time|footprint PROVIDER COUNT CPU CPU\"");

	const int count = parse_rounds(argv[3]);
	static struct crowd crowd;

	open_pair(&crowd.pair, argv[2], argv + 4);
	open_crowd(&crowd, 1 + count);

	const double figure = measure(&crowd, argv[1], count);

	close_pair(&crowd.pair);
	printf("%.2f\n", figure);
	return 0;
}
