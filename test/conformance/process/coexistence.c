/* What a program may do beside its connections: take signals, run commands and fork. */
#include "test/support/child.h"
#include "test/support/process.h"
#include "test/support/suite.h"
#include "test/support/task.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>

static atomic_uint signals_taken;

static void count_signal(int signal_number)
{
	(void)signal_number;
	signals_taken++;
}

static DAT_RETURN keep_signalling(void *thread)
{
	while (keep_trying()) {
		pthread_kill(*(pthread_t *)thread, SIGUSR1);
		pause_for(200);
	}
	return DAT_SUCCESS;
}

/* The handler does not ask for system calls to be restarted. A wait for a transfer may end, so those are polled. */
TEST(a_stream_of_signals_fails_no_call_and_loses_no_event)
{
	pthread_t *self = scratch(sizeof(*self));

	*self = pthread_self();
	signals_taken = 0;
	require(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = count_signal }, NULL) == 0);
	start_task(keep_signalling, self);
	for (int round = 0; round < 3 || signals_taken < 300; round++) {
		const struct side *client = open_side(), *server = open_listening_side();

		connect_pair(client, server);
		post_receives(server, 0, DEFAULT_DEPTH);
		post_sends(client, 0, DEFAULT_DEPTH);
		disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
		for (uint64_t n = 0; n < DEFAULT_DEPTH; n++)
			assert_int_equal(poll_event(server->recv_evd).event_data.dto_completion_event_data.status,
					 DAT_DTO_SUCCESS);
		assert_true(slots_arrived(server, 0, DEFAULT_DEPTH));
		assert_ok(close_adapter(client->ia, DAT_CLOSE_ABRUPT_FLAG));
		assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	}
}

static void assert_all_goes_on(const struct side *client, const struct side *server)
{
	expect_silence(client->connect_evd);
	assert_connection_works(client, server);
	connect_pair(sibling_of(client), sibling_of(server));
}

CONNECTED_TEST(a_command_that_the_program_runs_disturbs_no_connection_and_no_waiter)
{
	struct waiter *waiter = start_evd_waiter(server->recv_evd, 1);

	post_receives(server, 0, 1);
	assert_int_equal(system("exit 3"), W_EXITCODE(3, 0)); /* NOLINT(cert-env33-c): it is what is tested. */
	post_sends(client, 0, 1);
	assert_ok(waiter_result(waiter));
	expect_success(client->request_evd, 0);
	assert_all_goes_on(client, server);
}

/* Unlike _exit, this runs the libraries' destructors. The parent's objects are not this process's leaks. */
static bool call_exit(void *unused)
{
	(void)unused;
	exit(EXIT_SUCCESS);
}

CHILD_ROLE(fork_a_child_that_calls_exit)
{
	const struct side *client = open_side(), *server = open_listening_side();

	connect_pair(client, server);
	expect_clean_exit(fork_child(call_exit, NULL));
	assert_all_goes_on(client, server);
}

TEST(a_forked_child_that_calls_exit_ends_no_connection)
{
	set_environment("LSAN_OPTIONS", "detect_leaks=0");
	expect_clean_exit(spawn_role("fork_a_child_that_calls_exit"));
}

static bool live_on(void *started)
{
	if (write(*(int *)started, "", 1) == 1)
		pause_for(3 * (uint64_t)TEST_TIMEOUT);
	return false;
}

CONNECTED_TEST(a_forked_child_that_lives_on_holds_no_connection_and_no_qualifier)
{
	int started[2];

	require(pipe(started) == 0);
	close_at_end(started[0]);
	close_at_end(started[1]);
	fork_child(live_on, &started[1]);
	assert_eventually(is_readable(started[0]));
	assert_all_goes_on(client, server);
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_ok(dat_psp_free(server->psp));
	assert_ok(try_listen(server, server->qualifier));
}

static DAT_RETURN keep_busy(void *argument)
{
	const struct side *side = argument;
	DAT_PZ_HANDLE pz;
	DAT_EVENT event;

	while (keep_trying()) {
		dat_evd_dequeue(side->recv_evd, &event);
		if (dat_pz_create(side->ia, &pz) != DAT_SUCCESS || dat_pz_free(pz) != DAT_SUCCESS)
			return TASK_FAILED;
	}
	return DAT_SUCCESS;
}

static bool open_and_listen(void *unused)
{
	struct side own = { 0 };

	(void)unused;
	return dat_ia_open(provider_name, EVD_LENGTH, &own.async_evd, &own.ia) == DAT_SUCCESS &&
	       dat_evd_create(own.ia, EVD_LENGTH, NULL, DAT_EVD_CR_FLAG, &own.cr_evd) == DAT_SUCCESS &&
	       dat_psp_create_any(own.ia, &own.qualifier, own.cr_evd, DAT_PSP_CONSUMER_FLAG, &own.psp) == DAT_SUCCESS &&
	       dat_ia_close(own.ia, DAT_CLOSE_ABRUPT_FLAG) == DAT_SUCCESS;
}

CONNECTED_TEST(a_child_forked_while_a_thread_is_busy_opens_an_adapter_of_its_own)
{
	skip_if_sanitized("it may leave its own locks held in such a child");
	start_task(keep_busy, open_side());
	for (int round = 0; round < 5; round++)
		expect_clean_exit(fork_child(open_and_listen, NULL));
	assert_all_goes_on(client, server);
}

static DAT_RETURN keep_opening(void *unused)
{
	while (keep_trying())
		if (!open_and_listen(unused))
			return TASK_FAILED;
	return DAT_SUCCESS;
}

TEST(a_child_forked_while_a_thread_opens_an_adapter_opens_one_too)
{
	skip_if_sanitized("it may leave its own locks held in such a child");
	start_task(keep_opening, NULL);
	for (int round = 0; round < 20; round++)
		expect_clean_exit(fork_child(open_and_listen, NULL));
}
