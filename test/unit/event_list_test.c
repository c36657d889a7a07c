#include "dapl/event/event_list.h"

#include "test/support/check.h"

static void append_number(struct event_list *list, uint32_t number)
{
	struct listed_event *listed = event_list_append(list);

	require(listed != NULL);
	listed->sequence = number;
}

static void events_keep_their_order_when_a_wrapped_ring_grows(void **state)
{
	struct event_list list = { 0 };
	uint32_t added = 0;
	uint32_t taken = 0;

	(void)state;
	while (added < 1000) {
		for (int i = 0; i < 3; i++)
			append_number(&list, added++);
		for (int i = 0; i < 2; i++) {
			assert_int_equal(event_list_at(&list, 0)->sequence, taken++);
			event_list_drop_first(&list);
		}
	}
	assert_int_equal(list.count, added - taken);
	for (uint32_t position = 0; position < list.count; position++)
		assert_int_equal(event_list_at(&list, position)->sequence, taken + position);
	event_list_destroy(&list);
}

static void reserved_room_is_used_in_place_and_too_much_changes_nothing(void **state)
{
	struct event_list list = { 0 };

	(void)state;
	assert_true(event_list_reserve(&list, 100));

	const struct listed_event *ring = list.ring;

	for (uint32_t number = 0; number < 100; number++)
		append_number(&list, number);
	assert_false(event_list_reserve(&list, UINT32_MAX));
	assert_ptr_equal(list.ring, ring);
	assert_int_equal(list.count, 100);
	event_list_destroy(&list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_keep_their_order_when_a_wrapped_ring_grows),
		cmocka_unit_test(reserved_room_is_used_in_place_and_too_much_changes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
