/* A provider keeps its list of devices between opens, and must still see each device come and go. */
#include "test/providers/scm_ucm/rig/providers.h"

static const char early[] = "early0", late[] = "late0";

FABRIC_TEST(a_device_is_found_for_just_as_long_as_it_is_there)
{
	assert_entry_is_on(provider_name, "rxe0");
	assert_entry_fails(entry("late"), DAT_PROVIDER_NOT_FOUND);
	add_device(late, "docker0");
	assert_entry_is_on(entry("late"), late);
	remove_device(late);
	assert_entry_fails(entry("late"), DAT_PROVIDER_NOT_FOUND);
	assert_entry_is_on(provider_name, "rxe0");
}

/* The new device takes the old one's node, and the count of devices is the same. */
FABRIC_TEST(a_device_that_replaces_another_is_found)
{
	add_device(early, "docker0");
	assert_entry_is_on(provider_name, "rxe0");
	remove_device(early);
	add_device(late, "docker0");
	assert_entry_is_on(entry("late"), late);
}
