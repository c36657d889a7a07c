#include "dapl/util/timer_heap.h"

#include "test/support/check.h"

enum {
	TIMERS = 300,
	STEPS = 50000
};

static uint32_t next_random(uint32_t *state)
{
	*state = *state * 1664525 + 1013904223;
	return *state >> 8;
}

static void the_earliest_timer_is_on_top_after_any_adds_and_removes(void **state)
{
	static struct timer timers[TIMERS];
	bool running[TIMERS] = { false };
	struct timer_heap heap = { 0 };
	uint32_t random = 1;

	(void)state;
	for (int step = 0; step < STEPS; step++) {
		const bool take_top = heap.earliest && next_random(&random) % 4 == 0;
		const size_t chosen = take_top ? (size_t)(heap.earliest - timers) : next_random(&random) % TIMERS;
		uint64_t earliest = UINT64_MAX;

		timer_heap_remove(&heap, &timers[chosen]);
		running[chosen] = !take_top && next_random(&random) % 4 != 0;
		if (running[chosen])
			timer_heap_add(&heap, &timers[chosen], next_random(&random) % 1000);
		for (size_t i = 0; i < TIMERS; i++)
			if (running[i] && timers[i].deadline < earliest)
				earliest = timers[i].deadline;
		assert_int_equal(heap.earliest ? heap.earliest->deadline : UINT64_MAX, earliest);
		require(!heap.earliest || running[heap.earliest - timers]);
	}
}

static void a_long_run_of_timers_comes_out_in_order(void **state)
{
	static struct timer timers[100000];
	struct timer_heap heap = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(timers); i++)
		timer_heap_add(&heap, &timers[i], i);
	for (size_t i = 0; i < COUNT_OF(timers); i++) {
		assert_ptr_equal(heap.earliest, &timers[i]);
		timer_heap_remove(&heap, &timers[i]);
	}
	assert_null(heap.earliest);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_earliest_timer_is_on_top_after_any_adds_and_removes),
		cmocka_unit_test(a_long_run_of_timers_comes_out_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
