/*
 * Each call for a resource fails in turn. The DAT call above it either copes or gives an error, and then works when it
 * is repeated. Nothing is left behind; a sanitized build sees to the heap.
 */
#include "test/stress/failures/fallible.h"
#include "test/support/child.h"
#include "test/support/datagram.h"
#include "test/support/process.h"
#include "test/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	MAX_TRIALS = 1000,
	CONNECT_TIMEOUT = 3 * SECOND,
};

/* One failure excuses one error. */
static bool is_excused;

static bool needs_repeating(struct place place, const char *call, DAT_RETURN status)
{
	if (status == DAT_SUCCESS)
		return false;
	if (!call_has_failed() || is_excused)
		check_status(place, call, status, DAT_SUCCESS, UINT32_MAX);
	check_status(place, call, status, DAT_CLASS_ERROR, DAT_CLASS_ERROR);
	is_excused = true;
	return true;
}

/* The call makes the handle. */
#define make(handle, call)                                                                                             \
	for (prefill(handle); needs_repeating(HERE, #call, call);)                                                     \
	assert_untouched(handle)

static size_t count_shared_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char rights[5];
	size_t count = 0;

	require(maps != NULL);
	while (fscanf(maps, "%*s %4s%*[^\n]", rights) == 1)
		count += rights[3] == 's';
	fclose(maps);
	return count;
}

static void begin_trial(int spared)
{
	is_excused = false;
	fail_untried_call(spared);
}

static bool end_trial(void *unused)
{
	(void)unused;
	stop_failing();
	return true;
}

/* The scenario calls begin_trial() where the failures are to start. */
static void fail_each_call_of(void (*scenario)(void))
{
	size_t descriptors = 0, threads = 0, mappings = 0;
	int trials = 0;

	forget_trials();
	do {
		require(++trials < MAX_TRIALS);
		defer(STOP_ACTIVITY, end_trial, NULL);
		scenario();
		require(run_deferred());
		/* Libraries may keep what they open at their first use. */
		if (trials == 1) {
			descriptors = count_descriptors();
			threads = count_threads();
			mappings = count_shared_mappings();
		}
		assert_int_equal(count_descriptors(), descriptors);
		assert_int_equal(count_shared_mappings(), mappings);
		assert_eventually(count_threads() <= threads);
	} while (call_has_failed());
	require(trials > 1);
}

/* A graceful close is refused if a failed call has left an object behind. */
static void opening(void)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	struct attributes attributes;
	DAT_IA_HANDLE ia;

	begin_trial(0);
	make(ia, dat_ib_open_query(provider_name, &ia, DAT_IA_FIELD_ALL, &attributes.ia, DAT_PROVIDER_FIELD_ALL,
				   &attributes.provider));
	assert_ok(dat_ib_close_query(ia));
	make(ia, dat_ia_open(provider_name, EVD_LENGTH, &async_evd, &ia));
	assert_ok(dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG));
}

TEST(while_opening)
{
	fail_each_call_of(opening);
	require(was_ever_failed("calloc") && was_ever_failed("epoll_ctl") && was_ever_failed("pthread_create"));
	require(!provider_of(open_side())->uses_verbs || was_ever_failed("ibv_open_device"));
}

CHILD_ROLE(first_opener)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	int spared;

	channel_receive(PARENT_CHANNEL, &spared, sizeof(spared));
	begin_trial(spared);
	/* It is not repeated, since dat.conf is read only once. */
	if (!needs_repeating(HERE, "dat_ia_open", dat_ia_open(provider_name, EVD_LENGTH, &async_evd, &ia)))
		assert_ok(dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG));
	stop_failing();
	channel_send(PARENT_CHANNEL, &(bool){ call_has_failed() }, sizeof(bool));
}

/* What is done once in a process, such as loading the provider, needs a process for each trial. */
TEST(while_opening_for_the_first_time)
{
	int spared = 0;

	for (bool has_failed = true; has_failed; spared++) {
		struct child *child = spawn_role("first_opener");

		printf("failing call %d\n", spared + 1);
		channel_send(child->channel, &spared, sizeof(spared));
		channel_receive(child->channel, &has_failed, sizeof(has_failed));
		expect_clean_exit(child);
	}
	require(spared > 1);
}

static void creating(void)
{
	struct side *side = open_listening_side();
	/* Deeper than the EVD is long, which then has to grow. */
	const DAT_EP_ATTR deep = ep_attributes(4 * EVD_LENGTH), datagrams = ud_attributes(DEFAULT_DEPTH);
	DAT_HANDLE pz, lmr, cno, fd_cno, evd, psp, ep, srq, rmr;
	DAT_SRQ_ATTR pool = { .max_recv_dtos = DEFAULT_DEPTH, .max_recv_iov = 1 };
	DAT_CONN_QUAL qualifier;
	DAT_FD descriptor;

	begin_trial(0);
	make(pz, dat_pz_create(side->ia, &pz));
	make(lmr, try_register(side->ia, pz, side->buffer.bytes, SLOT_SIZE, &lmr));
	make(cno, dat_cno_create(side->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno));
	make(fd_cno, dat_cno_fd_create(side->ia, &descriptor, &fd_cno));
	make(evd, dat_evd_create(side->ia, EVD_LENGTH, fd_cno, DAT_EVD_DTO_FLAG | DAT_EVD_CR_FLAG, &evd));
	while (needs_repeating(HERE, "dat_evd_resize", dat_evd_resize(evd, 2 * EVD_LENGTH)))
		assert_int_equal(query_evd(evd).evd_qlen, EVD_LENGTH);
	make(psp, dat_psp_create_any(side->ia, &qualifier, evd, DAT_PSP_CONSUMER_FLAG, &psp));
	make(ep, dat_ep_create(side->ia, pz, evd, evd, side->connect_evd, &deep, &ep));
	assert_ok(dat_ep_free(ep));
	make(rmr, dat_rmr_create(pz, &rmr));
	assert_ok(dat_rmr_free(rmr));
	make(srq, dat_srq_create(side->ia, pz, &pool, &srq));
	make(ep, dat_ep_create_with_srq(side->ia, pz, evd, evd, side->connect_evd, srq, &deep, &ep));
	while (needs_repeating(HERE, "dat_srq_resize", dat_srq_resize(srq, 8 * EVD_LENGTH)))
		continue;
	assert_ok(dat_ep_free(ep));
	assert_ok(dat_srq_free(srq));
	if (has_feature(side, DAT_IB_ATTR_UD)) {
		make(ep, dat_ep_create(side->ia, pz, evd, evd, side->connect_evd, &datagrams, &ep));
		assert_ok(dat_ep_free(ep));
	}

	assert_ok(dat_psp_free(psp));
	assert_ok(dat_evd_free(evd));
	assert_ok(dat_cno_free(fd_cno));
	assert_ok(dat_cno_free(cno));
	assert_ok(dat_lmr_free(lmr));
	assert_ok(dat_pz_free(pz));
	assert_ok(dat_ep_free(side->ep));
	close_side_gracefully(side);
}

TEST(while_creating)
{
	fail_each_call_of(creating);
	require(was_ever_failed("calloc") && was_ever_failed("epoll_create1"));
	require(!provider_of(open_side())->uses_verbs || was_ever_failed("ibv_create_qp"));
}

/* A request may be left from an earlier attempt. Returns whether this attempt's has been accepted. */
static bool accepts(const struct side *server, uint8_t attempt)
{
	DAT_EVENT event;

	if (dat_evd_dequeue(server->cr_evd, &event) != DAT_SUCCESS)
		return false;

	const DAT_CR_HANDLE cr = event.event_data.cr_arrival_event_data.cr_handle;

	if (*(const uint8_t *)query_request(cr).private_data != attempt) {
		assert_ok(dat_cr_reject(cr, 0, NULL));
		return false;
	}
	while (needs_repeating(HERE, "dat_cr_accept", dat_cr_accept(cr, server->ep, 0, NULL)))
		continue;
	return true;
}

/* Each end that has begun gets an event. */
static bool connects(const struct side *client, const struct side *server, DAT_TIMEOUT timeout)
{
	static uint8_t attempt;
	bool is_accepted = false;
	DAT_EVENT event;

	for (attempt++; needs_repeating(HERE, "dat_ep_connect",
					dat_ep_connect(client->ep, address_of(server), server->qualifier, timeout, 1,
						       &attempt, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	     attempt++)
		assert_int_equal(ep_state(client), DAT_EP_STATE_UNCONNECTED);
	assert_eventually((is_accepted = is_accepted || accepts(server, attempt),
			   dat_evd_dequeue(client->connect_evd, &event) == DAT_SUCCESS));
	return is_accepted && next_event(server->connect_evd).event_number == DAT_CONNECTION_EVENT_ESTABLISHED &&
	       event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED;
}

/* A connection may also break as soon as it is made. Then both ends hear of that. */
static bool carries_messages(const struct side *client, const struct side *server)
{
	const struct side *sides[] = { client, server };
	bool all_succeed = true;

	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		post_receives(sides[i], 1 - i, 2 - i);
		post_sends(sides[i], i, i + 1);
	}
	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		all_succeed &= next_completion(sides[i]->request_evd).status == DAT_DTO_SUCCESS;
		all_succeed &= next_completion(sides[i]->recv_evd).status == DAT_DTO_SUCCESS;
	}
	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		if (all_succeed)
			require(slots_arrived(sides[i], 0, 2));
		else
			expect_connection_end(sides[i]);
	}
	return all_succeed;
}

static void connecting(void)
{
	struct side *client = open_side(), *server = open_listening_side();

	begin_trial(0);
	if (connects(client, server, CONNECT_TIMEOUT) && carries_messages(client, server))
		return;
	require(call_has_failed());
	/* An endpoint that was established may yet hear that its peer has gone. */
	client->connect_evd = create_evd(client, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	server->connect_evd = create_evd(server, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	renew_ep(client, NULL);
	renew_ep(server, NULL);
	require(connects(client, server, TEST_TIMEOUT) && carries_messages(client, server));
}

TEST(while_connecting)
{
	fail_each_call_of(connecting);
	require(was_ever_failed("calloc"));
	require(was_ever_failed(provider_of(open_side())->uses_verbs ? "ibv_modify_qp" : "accept4"));
}
