/* The provider under other dat.conf lines. The registry reads that file once, so each case runs in a child. */
#include "test/support/child.h"
#include "test/support/origin.h"
#include "test/support/process.h"
#include "test/support/suite.h"

#include <fcntl.h>
#include <stdio.h>

enum {
	ENTRIES = 62,
	ROOM = 8
};

/* Entry i is called absent-i. Its parameter is no device's name and, being for documentation, no host's address. */
static void run_with_absent_devices(const char *role)
{
	const char *library = provider_library(open_side());
	const int file = scratch_file();
	char path[64];

	for (int i = 0; i < ENTRIES; i++)
		dprintf(file, "absent-%d u2.0 nonthreadsafe default \"%s\" dapl.2.0 \"192.0.2.254 1\" \"\"\n", i,
			library);
	require(fcntl(file, F_SETFD, 0) == 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	set_environment("DAT_OVERRIDE", path);
	expect_clean_exit(spawn_role(role));
}

CHILD_ROLE(open_an_absent_device)
{
	char name[] = "absent-0";
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_ATTR attributes;
	DAT_IA_HANDLE ia;

	prefill(ia);
	prefill(attributes);

	struct capture *capture = begin_capture();
	const DAT_RETURN opened = dat_ia_open(name, 8, &async_evd, &ia);
	const DAT_RETURN queried = dat_ib_open_query(name, &ia, DAT_IA_FIELD_ALL, &attributes, 0, NULL);

	assert_string_equal(end_capture(capture), "");
	assert_error_type(opened, DAT_PROVIDER_NOT_FOUND);
	assert_error_type(queried, DAT_PROVIDER_NOT_FOUND);
	assert_null(async_evd);
	assert_untouched(ia);
	assert_untouched(attributes);
}

TEST(an_absent_device_is_not_found_in_silence)
{
	run_with_absent_devices("open_an_absent_device");
}

CHILD_ROLE(list_with_little_room)
{
	DAT_PROVIDER_INFO entries[ROOM + 1], *list[ROOM + 1];
	DAT_COUNT count;

	prefill(entries);
	for (size_t i = 0; i < COUNT_OF(list); i++)
		list[i] = &entries[i];
	assert_bad_argument(dat_registry_list_providers(0, &count, list), 1);
	assert_int_equal(count, ENTRIES);
	assert_ok(dat_registry_list_providers(ROOM, &count, list));
	assert_int_equal(count, ROOM);
	for (int i = 0; i < ROOM; i++) {
		char name[32];

		snprintf(name, sizeof(name), "absent-%d", i);
		assert_string_equal(entries[i].ia_name, name);
	}
	assert_untouched(entries[ROOM]);
}

TEST(a_list_with_little_room_gets_the_first_entries)
{
	run_with_absent_devices("list_with_little_room");
}
