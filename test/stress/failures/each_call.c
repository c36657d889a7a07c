/*
 * Each call for a resource fails in turn. The DAT call above it either copes or gives an error, and then works when it
 * is repeated. Nothing is left behind; a sanitized build sees to the heap.
 */
#include "test/stress/failures/attempt.h"
#include "test/stress/failures/trials.h"
#include "test/support/child.h"
#include "test/support/datagram.h"
#include "test/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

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
