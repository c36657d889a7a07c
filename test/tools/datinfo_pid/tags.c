/* Tag queues: their counts, and what waits in them. */
#include "test/support/tag.h"
#include "test/tools/datinfo_pid/look.h"

/* A double cannot tell these apart. */
#define SENT_TAG UINT64_C(0xfedcba9876543211)
#define WANTED_TAG UINT64_C(0xfedcba9876543212)

static void assert_metric(const char *name, const char *value)
{
	assert_string_equal(run("\"$DATINFO\" --metrics --pid %d | grep '^dapl_tag_queue_%s{' | tail -n 1 | "
				"sed 's/.*,tag_queue=\"1\"} //' | tr -d '\\n'",
				getpid(), name)
				    .text,
			    value);
}

TAGGED_TEST(a_tag_queues_counts_match_what_was_sent_and_posted)
{
	for (uint64_t n = 0; n < 4; n++) {
		send_tagged(client, n, n, 100);
		expect_sent(client, n);
	}
	send_tagged(client, 4, 4, LONG_SIZE); /* its bytes stay with the sender */
	await_held(server, (DATX_MATCH){ .tag = 4 }, false);
	receive_tagged(server, 0, (DATX_MATCH){ .tag = 0 });
	expect_received(server, 0, 0, 100);
	receive_tagged(server, 1, (DATX_MATCH){ .tag = 8 });
	receive_tagged(server, 2, (DATX_MATCH){ .tag = 9 });
	assert_shows(getpid(), "server.tag_queues[0].evd == server.endpoints[0].receives.evd and "
			       "(server.tag_queues | map(del(.evd, .oldest_receive, .oldest_message))) == "
			       "[{number: 1, posted_receives: 2, max_receives: 1024, unexpected_messages: 4, "
			       "unexpected_bytes: 300, matched_messages: 1}]");
	assert_says(look(getpid(), "").text, "1 2/1024                   4      300 B       1");
	assert_metric("posted_receives", "2");
	assert_metric("unexpected_messages", "4");
	assert_metric("unexpected_bytes", "300");
	assert_metric("matched_messages_total", "1");
}

TAGGED_TEST(a_mismatched_tag_is_named_until_its_message_is_received)
{
	receive_tagged(server, 0, (DATX_MATCH){ server->ep, WANTED_TAG, 0xf00 });
	send_tagged(client, 0, SENT_TAG, 100);
	expect_sent(client, 0);
	await_showing(getpid(), "causes == [\"tag-mismatch\"] and server.stalls[0].tag_queue == 1");
	assert_shows(getpid(),
		     "server.endpoints[0].number as $source | server.tag_queues[0] | "
		     "[.oldest_receive, .oldest_message | select(.waited_ms >= 2000) | del(.waited_ms)] == "
		     "[{tag: \"0xfedcba9876543212\", ignore: \"0xf00\", endpoint: $source, length: %d}, "
		     "{tag: \"0xfedcba9876543211\", endpoint: $source, length: 100}]",
		     LONG_SIZE);

	const char *text = look(getpid(), "").text;

	assert_says(text, "a receive for tag 0xfedcba9876543212 (ignore 0xf00) from endpoint 2 has waited");
	assert_says(text, "a message with tag 0xfedcba9876543211 from endpoint 2 has found no receive");
	assert_says(text, "oldest receive: tag 0xfedcba9876543212 from endpoint 2, ignore 0xf00, unmatched for");
	assert_says(text, "oldest message: tag 0xfedcba9876543211 from endpoint 2, 100 B, unmatched for");
	receive_tagged(server, 1, (DATX_MATCH){ .tag = SENT_TAG });
	expect_received(server, 1, 0, 100);
	assert_shows(getpid(), "causes == [] and (server.tag_queues[0] | .oldest_message == null and .oldest_receive)");
}

TAGGED_TEST(a_lone_receive_or_message_is_shown_and_is_no_stall)
{
	receive_tagged(client, 1, (DATX_MATCH){ .tag = 0 });
	send_tagged(client, 0, 7, 0);
	expect_sent(client, 0);
	await_showing(getpid(), "client.tag_queues[0].oldest_receive.waited_ms > 3000 and "
				"server.tag_queues[0].oldest_message.waited_ms > 3000");
	assert_shows(getpid(), "causes == [] and all(.adapters[].endpoints[]; "
			       ".tag_queue == 1 and .receives.outstanding == 0 and .receives.waited_ms == 0)");

	const char *text = look(getpid(), "").text;

	assert_says(text, "oldest receive: tag 0x0000000000000000 from any endpoint, ignore 0x0,");
	assert_says(text, " tag queue 1 ");
	assert_metric("receive_wait_seconds", "0");
	assert_says(look(getpid(), "--metrics | awk '/^dapl_tag_queue_.*_wait/ { printf \"%d\", ($NF >= 3) }'").text,
		    "1001");
}

TEST(a_freed_tag_queue_is_gone)
{
	const struct side *side = open_tagged_side(NULL);

	assert_ok(dat_ep_free(side->ep));
	assert_shows(getpid(), "(client.tag_queues | length) == 1");
	assert_ok(datx_tagq_free(side->tagq));
	assert_shows(getpid(), "client.tag_queues == []");
	assert_null(strstr(look(getpid(), "").text, "TAG QUEUE"));
}
