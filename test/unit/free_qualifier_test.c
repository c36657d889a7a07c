#include "dapl/listen/free_qualifier.h"

#include "test/support/check.h"

static void no_two_providers_can_give_the_same_qualifier(void **state)
{
	static bool was_given[UINT16_MAX + 1];

	(void)state;
	for (enum provider_kind kind = 0; kind < KIND_COUNT; kind++) {
		for (uint32_t place = 0; place < FREE_QUALIFIER_COUNT; place++) {
			const DAT_CONN_QUAL qualifier = free_qualifier_take(kind, place);

			assert_in_range(qualifier, FIRST_FREE_QUALIFIER, LAST_FREE_QUALIFIER);
			assert_false(was_given[qualifier]);
			was_given[qualifier] = true;
			free_qualifier_give_back(qualifier);
		}
	}
}

static void a_qualifier_is_given_again_only_after_it_came_back(void **state)
{
	const DAT_CONN_QUAL qualifier = free_qualifier_take(KIND_UCM, 7);

	(void)state;
	assert_int_equal(free_qualifier_take(KIND_UCM, 7), 0);
	assert_int_equal(free_qualifier_take(KIND_UCM, FREE_QUALIFIER_COUNT + 7), 0);
	free_qualifier_give_back(qualifier);
	assert_int_equal(free_qualifier_take(KIND_UCM, 7), qualifier);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_two_providers_can_give_the_same_qualifier),
		cmocka_unit_test(a_qualifier_is_given_again_only_after_it_came_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
