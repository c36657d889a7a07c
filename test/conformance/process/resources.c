/* What an adapter costs its process: descriptors, threads, memory, signals and processor time. */
#include "test/support/process.h"
#include "test/support/suite.h"
#include "test/support/task.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* Makes a provider open all the descriptors that it opens only on demand. */
static void use_everything(const struct side *client, const struct side *server)
{
	DAT_CNO_HANDLE cno;
	DAT_FD descriptor;

	assert_ok(dat_cno_fd_create(server->ia, &descriptor, &cno));
	assert_ok(dat_evd_modify_cno(server->recv_evd, cno));
	assert_ok(dat_evd_modify_cno(server->connect_evd, cno));
	connect_pair(client, server);
	assert_connection_works(client, server);
	request_connection(sibling_of(client), server);
}

static void open_use_and_close(void)
{
	const struct side *client = open_side(), *server = open_listening_side();

	use_everything(client, server);
	require(run_deferred());
}

TEST(closing_gives_back_every_descriptor_and_thread)
{
	/* Libraries may keep what they open at their first use. */
	open_use_and_close();

	const size_t descriptors = count_descriptors(), threads = count_threads();

	for (int round = 0; round < 3; round++)
		open_use_and_close();
	assert_int_equal(count_descriptors(), descriptors);
	assert_eventually(count_threads() <= threads);
}

static size_t heap_after_opens(int count)
{
	for (int i = 0; i < count; i++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;

		open_adapter(provider_name, &async_evd);
		require(run_deferred());
	}
	return heap_in_use();
}

/* Freed handles are kept from reuse for a long time, so the heap may grow by those and no more. */
TEST(opening_and_closing_does_not_grow_the_heap)
{
	const int opens = 32;
	const size_t before = heap_after_opens(2), allowance = 4096;

	skip_if_sanitized("its allocator keeps no such count, but it finds leaks itself");
	require(before > 0);
	assert_in_range(heap_after_opens(opens), 0, before + (size_t)opens * allowance);
}

PAIR_TEST(connections_that_ended_keep_no_descriptor)
{
	size_t descriptors = 0;

	for (int round = 0; round < 12; round++) {
		connect_pair(client, server);
		disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
		renew_ep(client, NULL);
		renew_ep(server, NULL);
		/* Each EVD may get one at its first sleep, which not every round has. */
		if (round == 0)
			descriptors = count_descriptors() + 3;
	}
	assert_eventually(count_descriptors() <= descriptors);
}

TEST(no_descriptor_is_inherited_across_exec)
{
	const size_t before = count_inheritable_descriptors();
	const struct side *client = open_side(), *server = open_listening_side();

	use_everything(client, server);
	assert_int_equal(count_inheritable_descriptors(), before);
}

/* Only a provider that listens on a socket needs one. */
SIDE_TEST(the_search_for_a_qualifier_ends_when_descriptors_have_run_out)
{
	const bool needs_descriptor = provider_of(side)->listens_on_socket;
	struct rlimit usual;

	require(getrlimit(RLIMIT_NOFILE, &usual) == 0);
	require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ STDERR_FILENO + 1, usual.rlim_max }) == 0);

	const DAT_RETURN status =
		dat_psp_create_any(side->ia, &side->qualifier, side->cr_evd, DAT_PSP_CONSUMER_FLAG, &side->psp);

	require(setrlimit(RLIMIT_NOFILE, &usual) == 0);
	assert_int_equal(DAT_GET_TYPE(status), needs_descriptor ? DAT_INSUFFICIENT_RESOURCES : DAT_SUCCESS);
	start_listening(side);
}

static volatile sig_atomic_t signalled_thread;

static void note_thread(int signal_number)
{
	(void)signal_number;
	signalled_thread = thread_id();
}

SIDE_TEST(the_providers_threads_take_no_signal)
{
	sigset_t only, old;

	start_listening(side);
	signalled_thread = 0;
	sigemptyset(&only);
	sigaddset(&only, SIGUSR2);
	require(sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = note_thread }, NULL) == 0);
	pthread_sigmask(SIG_BLOCK, &only, &old);
	kill(getpid(), SIGUSR2);
	pause_for(QUIET_TIME);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	assert_int_equal(signalled_thread, thread_id());
}

/* A busy machine is charged in part to whoever runs, so callers need only one quiet spell. */
static bool has_quiet_spell(void)
{
	const uint64_t spell = 300 * (uint64_t)MILLISECOND, before = processor_time();

	pause_for(spell);
	return processor_time() - before < spell / 50;
}

PAIR_TEST(idle_adapters_and_their_waiters_use_next_to_no_processor_time)
{
	const struct side *ended = sibling_of(client), *its_peer = sibling_of(server);

	connect_pair(ended, its_peer);
	disconnect_pair(ended, its_peer, DAT_CLOSE_ABRUPT_FLAG);
	use_everything(client, server);
	/* A completion that nobody has asked for must not keep a thread awake. */
	post_writes(server, client, 0, 1, NO_FLAGS);
	start_evd_waiter(client->recv_evd, 1);
	start_evd_waiter(client->connect_evd, 1);
	start_cno_waiter(query_evd(server->recv_evd).cno_handle);
	assert_eventually(has_quiet_spell());
	assert_ok(close_adapter(client->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
}
