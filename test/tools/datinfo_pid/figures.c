/* What is shown matches what the program did, and looking changes nothing. */
#include "test/support/child_peer.h"
#include "test/support/isolation.h"
#include "test/tools/datinfo_pid/look.h"

TEST(operations_and_bytes_match_what_was_posted)
{
	set_environment("DAPL_KEEPALIVE_MS", "100"); /* keep-alives are not the program's operations */

	const struct side *client = open_side(), *server = open_listening_side();

	connect_pair(client, server);
	post_receives(server, 0, 5);
	post_sends(client, 0, 3);
	post_writes(client, server, 3, 5, NO_FLAGS);
	assert_ok(post_read(client, server, 5, NO_FLAGS));
	expect_completions(client->request_evd, 0, 6, DAT_DTO_SUCCESS);
	expect_completions(server->recv_evd, 0, 3, DAT_DTO_SUCCESS);
	await_showing(getpid(), "client.endpoints[0].state_ms > 500");
	assert_shows(
		getpid(),
		"def slots(n): {operations: n, bytes: (n * %d)};"
		"(client.endpoints[0] | .posted == {send: slots(3), write: slots(2), read: slots(1)} and "
		".requests.outstanding == 0 and .state == \"connected\" and .qualifier == %u) and "
		"(server.endpoints[0] | .received == slots(3) and .receives.outstanding == 2 and .posted == {}) and "
		"client.endpoints[0].peer == server.address and client.name == \"%s\"",
		SLOT_SIZE, (unsigned int)server->qualifier, provider_name);
	assert_says(look(getpid(), "").text, "6    1.5 KiB      0        0 B  0/16");
	assert_says(look(getpid(), "--metrics | grep ^dapl_endpoint_posted_bytes_total").text, "\"send\"} 768\n");
}

SIDE_TEST(registered_memory_is_set_against_the_limit_of_that_process)
{
	const struct buffer buffer = create_buffer(side, 4096, ALL_RIGHTS);
	const bool pins = provider_of(side)->uses_verbs;

	lower_limit(RLIMIT_MEMLOCK, 48 * (rlim_t)1024);
	assert_shows(getpid(), ".locked_memory_limit == 49152 and client.registered_bytes == %d",
		     SLOT_COUNT * SLOT_SIZE + 4096);
	assert_says(run("ulimit -l 8; \"$DATINFO\" --pid %d", getpid()).text,
		    pins ? "20.0 KiB. The process's limit on locked memory is 48.0 KiB." : "no limit applies");
	assert_ok(dat_lmr_free(buffer.lmr));
	assert_shows(getpid(), "client.registered_bytes == %d", SLOT_COUNT * SLOT_SIZE);
}

CONNECTED_TEST(each_ending_has_its_reason)
{
	const struct side *rejected = sibling_of(client);

	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_ok(dat_cr_reject(request_connection(rejected, server), 0, NULL));
	expect_connection_event(rejected, PEER_REJECTED);
	assert_shows(getpid(),
		     "[.adapters[].endings.last[].message | sub(\".*: \"; \"\") | sub(\".*rejected.*\"; \"no\")] "
		     "== [\"no\", \"this program disconnected\", \"the peer disconnected or exited\"]");
	assert_says(look(getpid(), "").text, "Connections that ended (the last 2 of 2)");
}

CONNECTED_TEST(a_failed_operation_is_among_the_errors)
{
	const struct doomed_write write = prepare_doomed_write(client, server);

	assert_ok(post_doomed_write(client, write));
	expect_completion(client->request_evd, 0, write.status);
	expect_connection_end(client);
	assert_shows(getpid(), "any(client.errors.last[]; .message | test(\"endpoint 1: RDMA write failed: .* key\"))");
	assert_says(look(getpid(), "").text, "Errors (the last");
}

SIDE_TEST(the_text_is_short_and_the_json_has_every_endpoint)
{
	for (int i = 1; i < 100; i++)
		sibling_of(side);
	assert_ok(dat_ep_free(side->ep));
	assert_shows(getpid(), "[client.endpoints[].number] == [range(2; 101)]");
	assert_says(look(getpid(), "").text, "and 79 more, which --json lists");
}

/* The statistics, the descriptors, and how often each thread has run. */
static const char *state_of(pid_t pid)
{
	return run("cd /proc/%d && cat $(find fd -lname '*dapl-stats*') | cksum && ls fd && "
		   "grep -h 'ctxt\\|^State\\|^S..Pnd\\|^Tracer' task/*/status",
		   pid)
		.text;
}

SIDE_TEST(looking_changes_nothing)
{
	const struct child *child = connect_to_child(side, "stay_connected")->child;

	stop_child(child);

	const char *before = state_of(child->pid);

	assert_says(before, "voluntary_ctxt_switches");
	assert_int_equal(look(child->pid, "").status, 0);
	assert_int_equal(look(child->pid, "--json").status, 0);
	assert_int_equal(look(child->pid, "--metrics").status, 0);
	assert_string_equal(state_of(child->pid), before);
	resume_child(child);
	post_sends(side, 0, 1);
	expect_success(side->request_evd, 0);
}

SIDE_TEST(debians_dtest_is_seen_as_it_waits_for_a_client)
{
	if (access("/usr/bin/dtest", X_OK) != 0)
		skip_on_this_machine("dapl2-utils is not installed");
	skip_if_sanitized("dtest cannot load sanitized libraries");

	const char *arguments[] = { "/usr/bin/dtest", "-s", "-b", "64", "-P", provider_name, NULL };
	const pid_t pid = spawn_program((char *const *)arguments)->pid;

	await_showing(pid, ".program == \"dtest\" and client.provider == \"%s\" and (client.endpoints | length) == 1",
		      provider_of(side)->name);
	assert_says(run("\"$DATINFO\" --pid all | grep '^ *%d '", pid).text, " dtest ");
}
