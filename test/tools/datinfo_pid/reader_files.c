/* Statistics that no library wrote. */
#include "dapl/object/stats_layout.h"
#include "test/support/process.h"
#include "test/tools/datinfo_pid/look.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#define NASTY "a\"b\\c\nd\033[2J\xe9\x9b\xc2\x9b\xe2\x82\xac"
#define NASTY_AS_SHOWN "a\"b\\c?d?[2J\xc3\xa9??\xe2\x82\xac"
#define NASTY_AS_QUOTED "a\\\"b\\\\c?d?[2J\xc3\xa9??\xe2\x82\xac"

struct file {
	int fd;
	struct stats_header *header;
	struct stats_record *records;
};

static struct file make_file(void)
{
	const size_t size = 2 * (size_t)STATS_CHUNK_SIZE;
	const int fd = close_at_end(memfd_create(STATS_FILE_NAME, MFD_CLOEXEC));
	void *start = scratch_pages(size);

	require(ftruncate(fd, (off_t)size) == 0);
	require(mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == start);

	const struct file file = { fd, start, (struct stats_record *)((char *)start + STATS_CHUNK_SIZE) };

	file.header->magic = STATS_MAGIC;
	file.header->version = STATS_VERSION;
	return file;
}

TEST(another_version_is_said_to_be_another_release)
{
	make_file().header->version++;
	assert_refused(getpid(), "other-version", "another release");
}

TEST(short_and_huge_files_are_refused)
{
	const struct file file = make_file();

	assert_shows(getpid(), ".status == \"ok\"");
	require(ftruncate(file.fd, (off_t)1 << 40) == 0);
	assert_refused(getpid(), "too-large", "over 1 GiB");
	require(ftruncate(file.fd, STATS_CHUNK_SIZE + 100) == 0);
	assert_refused(getpid(), "damaged", "damaged");
	require(ftruncate(file.fd, 100) == 0);
	assert_refused(getpid(), "damaged", "damaged");
	require(ftruncate(file.fd, 0) == 0);
	assert_int_equal(look(getpid(), "").status, 1);
}

TEST(garbage_bad_enums_and_repeated_numbers_are_refused)
{
	const struct file file = make_file();

	file.records[0] = (struct stats_record){ .kind = RECORD_KINDS, .number = 1 };
	assert_refused(getpid(), "damaged", "damaged");
	file.records[0] = (struct stats_record){ RECORD_EP, 1, .ep.state = DAT_EP_STATE_CONNECTED_MULTI_PATH + 1 };
	assert_refused(getpid(), "damaged", "damaged");
	file.records[0] = (struct stats_record){ RECORD_SEP, 1, .sep.state = DAT_EP_STATE_CONNECTED_MULTI_PATH + 1 };
	assert_refused(getpid(), "damaged", "damaged");
	for (uint32_t kind = RECORD_EP; kind < RECORD_KINDS; kind++) {
		file.records[0] = file.records[1] = (struct stats_record){ .kind = kind, .number = 1 };
		assert_refused(getpid(), "damaged", "damaged");
	}
	fill_pattern(file.header, 2 * (size_t)STATS_CHUNK_SIZE, 1);
	assert_refused(getpid(), "damaged", "damaged");
}

static void assert_printable(const char *options)
{
	const struct output output = look(getpid(), options);

	assert_int_equal(output.status, 0);
	for (const unsigned char *byte = (const unsigned char *)output.text; *byte; byte++)
		require(*byte == '\n' || (*byte >= ' ' && *byte != 0x7f && !(byte[0] == 0xc2 && byte[1] < 0xa0)));
	assert_int_equal(run("\"$DATINFO\" --pid %d %s | iconv -f UTF-8 -t UTF-8 >/dev/null", getpid(), options).status,
			 0);
}

/* No string has an end, and every count, time and stall is wild. */
TEST(garbage_in_a_valid_frame_is_shown_safely)
{
	const struct file file = make_file();

	fill_pattern(file.header, 2 * (size_t)STATS_CHUNK_SIZE, 2);
	file.header->magic = STATS_MAGIC;
	file.header->version = STATS_VERSION;
	for (uint32_t i = 0; i < STATS_RECORDS_PER_CHUNK; i++) {
		struct ep_stats *ep = &file.records[i].ep;

		file.records[i].kind = i % RECORD_KINDS;
		file.records[i].number = i + 1;
		ep->tagq *= i % 2; /* so that some endpoints are plain */
		ep->state = DAT_EP_STATE_CONNECTED;
		ep->requests.sampled_done = ep->requests.done;
		ep->stx = RECORD_STX + 1;
		if (file.records[i].kind == RECORD_SEP)
			file.records[i].sep.state = DAT_EP_STATE_COMPLETION_PENDING;
	}
	assert_printable("");
	assert_printable("--json");
	assert_printable("--metrics");
	assert_shows(getpid(), "(client.errors.last | length) == %d", STATS_NOTES);
	assert_promtool_accepts(getpid());
}

TEST(a_tag_queues_sample_counts_only_where_its_counts_agree)
{
	struct stats_record *record = make_file().records;
	const struct oldest_tag ancient = { .since = 1, .tag = UINT64_MAX };

	*record = (struct stats_record){
		RECORD_TAGQ, 1, .tagq = { .max_receives = 4, .posted = 9, .receive = ancient, .message = ancient }
	};
	assert_shows(getpid(), "causes == [] and (client.tag_queues[0] | .posted_receives == 4 and "
			       ".oldest_receive.tag == \"0xffffffffffffffff\" and .oldest_message == null)");
	record->tagq.unexpected = 1;
	assert_shows(getpid(), "causes == [\"tag-mismatch\"]");
	record->tagq.message.since = UINT64_MAX;
	assert_shows(getpid(), "causes == [] and client.tag_queues[0].oldest_message.waited_ms == 0");
}

TEST(a_tagged_endpoints_own_receives_are_never_a_stall)
{
	struct stats_record *record = make_file().records;

	*record = (struct stats_record){ RECORD_EP, 1, .ep.state = DAT_EP_STATE_CONNECTED };
	record->ep.receives = (struct queue_stats){ .stall = STALL_NO_OWN_RECEIVE, .outstanding_since = 1 };
	assert_shows(getpid(), "causes == [\"no-own-receive\"]");
	record->ep.tagq = 1;
	assert_shows(getpid(), "causes == []");
}

static struct stats_record holder(uint32_t number, uint32_t stx, uint32_t outstanding)
{
	struct stats_record record = { RECORD_EP, number, .ep.stx = stx };

	record.ep.requests = (struct queue_stats){ .posted[0].count = outstanding, .depth = 8, .outstanding_since = 1 };
	return record;
}

TEST(a_context_is_stalled_only_if_it_is_full_and_all_its_holders_wait)
{
	struct stats_record *records = make_file().records;

	records[0] = (struct stats_record){ RECORD_STX, 1, .stx.depth = 8 };
	records[1] = holder(1, 1, 5);
	records[2] = holder(2, 2, 5); /* of a context that has no record */
	assert_shows(getpid(), "causes == [] and client.transmit_contexts[0].requests.outstanding == 5");
	records[2].ep.stx = 1;
	assert_shows(getpid(),
		     "causes == [\"context-full\"] and client.transmit_contexts[0].requests.outstanding == 8");
	records[2].ep.requests.outstanding_since = 0;
	assert_shows(getpid(), "causes == []");
}

TEST(a_scalable_endpoint_is_stalled_only_while_agreed_lanes_are_missing)
{
	struct stats_record *record = make_file().records;

	*record = (struct stats_record){
		RECORD_SEP, 1, .sep = { .state_since = 1, .state = DAT_EP_STATE_ACTIVE_CONNECTION_PENDING, .lanes = 4 }
	};
	assert_shows(getpid(), "causes == []");
	record->sep.agreed = 3;
	record->sep.connected = 1;
	assert_shows(getpid(), "causes == [\"lanes-pending\"] and client.stalls[0].scalable_endpoint == 1");
	assert_says(look(getpid(), "").text, "Scalable endpoint 1: it waits for lanes, with 1 of 3 connected after");
	record->sep.state = DAT_EP_STATE_DISCONNECTED;
	assert_shows(getpid(), "causes == []");
}

TEST(a_published_name_stays_text)
{
	*make_file().records = (struct stats_record){ RECORD_NAME, 1, .name = { .name = NASTY, .address = NASTY } };
	assert_says(look(getpid(), "").text, NASTY_AS_SHOWN " " NASTY_AS_SHOWN "\n");
	assert_string_equal(look(getpid(), "--json | jq -j '.processes[0].adapters[0].names[0].name'").text,
			    NASTY_AS_SHOWN);
	assert_says(look(getpid(), "--metrics").text,
		    "name=\"" NASTY_AS_QUOTED "\",address=\"" NASTY_AS_QUOTED "\"} 0");
}

TEST_IN_CHILD(names_stay_text)
{
	const struct file file = make_file();

	require(prctl(PR_SET_NAME, "x\"\033[1m\ny\xe9") == 0);
	strcpy(file.header->entry, NASTY);
	assert_says(look(getpid(), "").text, "Adapter " NASTY_AS_SHOWN " (");
	assert_says(look(getpid(), "").text, "(x\"?[1m?y\xc3\xa9)");
	assert_string_equal(look(getpid(), "--json | jq -j '.processes[0].adapters[0].name'").text, NASTY_AS_SHOWN);
	assert_says(look(getpid(), "--metrics").text,
		    "program=\"x\\\"?[1m?y\xc3\xa9\",adapter=\"" NASTY_AS_QUOTED "\"");
}

TEST(other_descriptors_are_left_alone_and_a_copy_counts_once)
{
	int ends[2];

	close_at_end(dup(make_file().fd));
	require(pipe(ends) == 0);
	close_at_end(ends[0]);
	close_at_end(ends[1]);
	require(write(close_at_end(memfd_create(STATS_FILE_NAME "2", 0)), "nonsense", 8) == 8);
	assert_shows(getpid(), ".status == \"ok\" and (.adapters | length) == 1");
}

/* A deleted file at the root of a detached mount has a memfd's very name. Opening this one would never return. */
TEST(a_fifo_with_the_name_of_the_statistics_is_not_opened)
{
	const struct output output =
		run("folder=$(mktemp -d) && trap 'rmdir $folder' EXIT && unshare --map-root-user --mount sh -ec '"
		    "mount -t tmpfs none $0; cd $0; name=memfd:dapl-stats; mkfifo $name; exec 3<>$name 4<$name 3>&-;"
		    "rm $name; umount -l $0; readlink /proc/$$/fd/4; timeout 60 \"$DATINFO\" --pid $$; exit' $folder");

	assert_says(output.text, "/memfd:dapl-stats (deleted)\n");
	assert_says(output.text, "has no DAT adapter open");
}

CONNECTED_TEST(promtool_accepts_the_metrics_of_a_real_program)
{
	assert_connection_works(client, server);
	assert_promtool_accepts(getpid());
}
