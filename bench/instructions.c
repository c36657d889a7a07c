/*
 * Makes each data-path call many times, with callgrind counting only inside it, and dumps a profile of each batch.
 * Two endpoints of one adapter talk to each other. With "shared", the sender is in a shared transmit context.
 */
#include "bench/loopback.h"

#include <dat2/datx.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/callgrind.h>

enum {
	BATCHES = 5,
	CALLS = 40,
	WARM_UP_CALLS = 20,
	EVD_LENGTH = 64
};

enum call {
	POST_RECV,
	POST_SEND,
	POST_RDMA_WRITE,
	DEQUEUE_ONE,
	DEQUEUE_NONE,
	NO_CALL
};

static const char *const call_names[NO_CALL] = {
	"post_recv", "post_send", "post_rdma_write", "dequeue that finds one", "dequeue that finds none",
};

struct pair {
	struct loopback loopback;
	struct end sender;
	struct end receiver;
	uint64_t words[2];
	DAT_LMR_TRIPLET source;
	DAT_LMR_TRIPLET sink;
	DAT_RMR_TRIPLET remote_sink;
};

static void register_words(struct pair *pair)
{
	const DAT_SEG_LENGTH size = sizeof(pair->words[0]);
	DAT_LMR_HANDLE lmr;
	DAT_LMR_CONTEXT local;
	DAT_RMR_CONTEXT remote;

	MUST(dat_lmr_create(pair->loopback.ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = pair->words },
			    sizeof(pair->words), pair->loopback.pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr, &local,
			    &remote, NULL, NULL));
	pair->source = (DAT_LMR_TRIPLET){ (uintptr_t)&pair->words[0], size, local };
	pair->sink = (DAT_LMR_TRIPLET){ (uintptr_t)&pair->words[1], size, local };
	pair->remote_sink = (DAT_RMR_TRIPLET){ (uintptr_t)&pair->words[1], size, remote };
}

static void make_shared_endpoint(const struct loopback *loopback, struct end *end)
{
	DATX_STX_HANDLE stx;

	MUST(datx_stx_create(end->completions, EVD_LENGTH, &stx));
	MUST(datx_stx_ep_create(stx, loopback->pz, end->completions, end->connections, DAT_HANDLE_NULL, NULL,
				&end->ep));
}

static void connect_pair(struct pair *pair, char *provider, bool is_shared)
{
	open_loopback(&pair->loopback, provider);
	register_words(pair);
	make_evds(&pair->loopback, &pair->sender, EVD_LENGTH);
	if (is_shared)
		make_shared_endpoint(&pair->loopback, &pair->sender);
	else
		make_endpoint(&pair->loopback, &pair->sender, NULL);
	make_evds(&pair->loopback, &pair->receiver, EVD_LENGTH);
	make_endpoint(&pair->loopback, &pair->receiver, NULL);
	connect_ends(&pair->loopback, &pair->sender, &pair->receiver);
}

static void toggle_if(bool counted)
{
	if (counted)
		CALLGRIND_TOGGLE_COLLECT;
}

/* Every call once. The receive's completion is there when it is dequeued, since the later write has finished. */
static void exchange(struct pair *pair, enum call counted)
{
	const DAT_DTO_COOKIE cookie = { .as_64 = 1 };
	DAT_EVENT event;
	DAT_RETURN ret;

	toggle_if(counted == POST_RECV);
	ret = dat_ep_post_recv(pair->receiver.ep, 1, &pair->sink, cookie, DAT_COMPLETION_DEFAULT_FLAG);
	toggle_if(counted == POST_RECV);
	require(ret == DAT_SUCCESS, call_names[POST_RECV]);

	toggle_if(counted == POST_SEND);
	ret = dat_ep_post_send(pair->sender.ep, 1, &pair->source, cookie, DAT_COMPLETION_DEFAULT_FLAG);
	toggle_if(counted == POST_SEND);
	require(ret == DAT_SUCCESS, call_names[POST_SEND]);
	expect(pair->sender.completions, DAT_DTO_COMPLETION_EVENT);

	toggle_if(counted == POST_RDMA_WRITE);
	ret = dat_ep_post_rdma_write(pair->sender.ep, 1, &pair->source, cookie, &pair->remote_sink,
				     DAT_COMPLETION_DEFAULT_FLAG);
	toggle_if(counted == POST_RDMA_WRITE);
	require(ret == DAT_SUCCESS, call_names[POST_RDMA_WRITE]);
	expect(pair->sender.completions, DAT_DTO_COMPLETION_EVENT);

	toggle_if(counted == DEQUEUE_ONE);
	ret = dat_evd_dequeue(pair->receiver.completions, &event);
	toggle_if(counted == DEQUEUE_ONE);
	require(ret == DAT_SUCCESS, call_names[DEQUEUE_ONE]);

	toggle_if(counted == DEQUEUE_NONE);
	ret = dat_evd_dequeue(pair->receiver.completions, &event);
	toggle_if(counted == DEQUEUE_NONE);
	require(DAT_GET_TYPE(ret) == DAT_QUEUE_EMPTY, call_names[DEQUEUE_NONE]);
}

static void count_batch(struct pair *pair, enum call call)
{
	char label[64];

	for (int i = 0; i < CALLS; i++)
		exchange(pair, call);
	snprintf(label, sizeof(label), "%d x %s", CALLS, call_names[call]);
	CALLGRIND_DUMP_STATS_AT(label);
}

int main(int argc, char **argv)
{
	static struct pair pair;
	const bool is_shared = argc == 3 && strcmp(argv[2], "shared") == 0;

	if (argc != 2 && !is_shared) {
		fprintf(stderr, "usage: valgrind --tool=callgrind --collect-atstart=no %s PROVIDER [shared]\n",
			argv[0]);
		return 2;
	}
	connect_pair(&pair, argv[1], is_shared);
	for (int i = 0; i < WARM_UP_CALLS; i++)
		exchange(&pair, NO_CALL);
	for (int batch = 0; batch < BATCHES; batch++)
		for (enum call call = 0; call < NO_CALL; call++)
			count_batch(&pair, call);
	MUST(dat_ia_close(pair.loopback.ia, DAT_CLOSE_ABRUPT_FLAG));
	return EXIT_SUCCESS;
}
