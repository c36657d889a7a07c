/* Programs that are put together in unusual ways. Each is one of its own, in programs/. */
#include "test/support/child.h"
#include "test/support/origin.h"
#include "test/support/suite.h"

TEST(the_provider_opens_through_a_registry_that_was_loaded_locally)
{
	char *arguments[] = { build_path("test/conformance-local_registry"), build_path("lib/libdat2.so.2"),
			      provider_name, NULL };

	expect_clean_exit(spawn_program(arguments));
}

TEST(the_provider_works_on_a_programs_own_malloc_and_munmap)
{
	skip_if_sanitized("it replaces malloc itself");
	expect_clean_exit(
		spawn_program((char *[]){ build_path("test/conformance-own_allocator"), provider_name, NULL }));
}
