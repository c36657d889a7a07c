/*
 * Makes each data-path call many times, with callgrind counting only inside it, and dumps one profile for each.
 * Two endpoints of one adapter talk to each other. It uses the public API alone, so it runs on DAPL 2.1.10 too.
 */
#include <dat2/udat.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <valgrind/callgrind.h>

enum {
	CALLS = 200,
	WARM_UP_CALLS = 20,
	QUALIFIER = 7500,
	EVD_LENGTH = 64,
	TIMEOUT = 30 * 1000 * 1000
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

struct end {
	DAT_EP_HANDLE ep;
	DAT_EVD_HANDLE completions;
	DAT_EVD_HANDLE connections;
};

struct pair {
	DAT_IA_HANDLE ia;
	DAT_PZ_HANDLE pz;
	struct end sender;
	struct end receiver;
	uint64_t words[2];
	DAT_LMR_TRIPLET source;
	DAT_LMR_TRIPLET sink;
	DAT_RMR_TRIPLET remote_sink;
};

static void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "instructions: %s failed\n", what);
		exit(EXIT_FAILURE);
	}
}

#define MUST(call) require((call) == DAT_SUCCESS, #call)

static DAT_EVENT expect(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number)
{
	DAT_EVENT event;
	DAT_COUNT remaining;

	MUST(dat_evd_wait(evd, TIMEOUT, 1, &event, &remaining));
	require(event.event_number == number, "waiting for an event");
	require(number != DAT_DTO_COMPLETION_EVENT ||
			event.event_data.dto_completion_event_data.status == DAT_DTO_SUCCESS,
		"a transfer");
	return event;
}

static void make_end(const struct pair *pair, struct end *end)
{
	MUST(dat_evd_create(pair->ia, EVD_LENGTH, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &end->completions));
	MUST(dat_evd_create(pair->ia, EVD_LENGTH, DAT_HANDLE_NULL, DAT_EVD_CONNECTION_FLAG, &end->connections));
	MUST(dat_ep_create(pair->ia, pair->pz, end->completions, end->completions, end->connections, NULL, &end->ep));
}

static void register_words(struct pair *pair)
{
	const DAT_SEG_LENGTH size = sizeof(pair->words[0]);
	DAT_LMR_HANDLE lmr;
	DAT_LMR_CONTEXT local;
	DAT_RMR_CONTEXT remote;

	MUST(dat_lmr_create(pair->ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = pair->words },
			    sizeof(pair->words), pair->pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr, &local, &remote,
			    NULL, NULL));
	pair->source = (DAT_LMR_TRIPLET){ (uintptr_t)&pair->words[0], size, local };
	pair->sink = (DAT_LMR_TRIPLET){ (uintptr_t)&pair->words[1], size, local };
	pair->remote_sink = (DAT_RMR_TRIPLET){ (uintptr_t)&pair->words[1], size, remote };
}

static void connect_pair(struct pair *pair, char *provider)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_EVD_HANDLE requests;
	DAT_PSP_HANDLE psp;
	DAT_IA_ATTR attr;

	MUST(dat_ia_open(provider, EVD_LENGTH, &async_evd, &pair->ia));
	MUST(dat_ia_query(pair->ia, NULL, DAT_IA_FIELD_ALL, &attr, 0, NULL));
	MUST(dat_pz_create(pair->ia, &pair->pz));
	register_words(pair);
	make_end(pair, &pair->sender);
	make_end(pair, &pair->receiver);
	MUST(dat_evd_create(pair->ia, EVD_LENGTH, DAT_HANDLE_NULL, DAT_EVD_CR_FLAG, &requests));
	MUST(dat_psp_create(pair->ia, QUALIFIER, requests, DAT_PSP_CONSUMER_FLAG, &psp));
	MUST(dat_ep_connect(pair->sender.ep, attr.ia_address_ptr, QUALIFIER, TIMEOUT, 0, NULL, DAT_QOS_BEST_EFFORT,
			    DAT_CONNECT_DEFAULT_FLAG));

	const DAT_EVENT request = expect(requests, DAT_CONNECTION_REQUEST_EVENT);

	MUST(dat_cr_accept(request.event_data.cr_arrival_event_data.cr_handle, pair->receiver.ep, 0, NULL));
	expect(pair->sender.connections, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect(pair->receiver.connections, DAT_CONNECTION_EVENT_ESTABLISHED);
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

int main(int argc, char **argv)
{
	static struct pair pair;

	if (argc != 2) {
		fprintf(stderr, "usage: valgrind --tool=callgrind --collect-atstart=no %s PROVIDER\n", argv[0]);
		return 2;
	}
	connect_pair(&pair, argv[1]);
	for (int i = 0; i < WARM_UP_CALLS; i++)
		exchange(&pair, NO_CALL);
	for (enum call call = 0; call < NO_CALL; call++) {
		char label[64];

		for (int i = 0; i < CALLS; i++)
			exchange(&pair, call);
		snprintf(label, sizeof(label), "%d x %s", CALLS, call_names[call]);
		CALLGRIND_DUMP_STATS_AT(label);
	}
	MUST(dat_ia_close(pair.ia, DAT_CLOSE_ABRUPT_FLAG));
	return EXIT_SUCCESS;
}
