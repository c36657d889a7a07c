/* What the cma library shows from outside, on a machine that need not have an RDMA device. */
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

#include "test/support/check.h"
#include "test/support/cleanup.h"
#include "test/support/process.h"

static const char library_name[] = "libdaplofa.so.2";

static void an_absent_device_is_not_found_in_silence_and_nothing_is_left(void **state)
{
	char name[] = "no-interface";
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
	DAT_IA_ATTR attr;

	(void)state;
	set_environment("DAT_OVERRIDE", "test/providers/cma/dat.conf");

	struct capture *capture = begin_capture();
	const size_t descriptors = count_descriptors();
	const DAT_RETURN opened = dat_ia_open(name, 8, &async_evd, &ia);
	const DAT_RETURN queried = dat_ib_open_query(name, &ia, DAT_IA_FIELD_ALL, &attr, 0, NULL);
	const size_t descriptors_after = count_descriptors();

	assert_string_equal(end_capture(capture), "");
	assert_error(opened, DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
	assert_error(queried, DAT_PROVIDER_NOT_FOUND, DAT_RESOURCE_DEVICE);
	assert_null(ia);
	assert_null(async_evd);
	assert_int_equal(descriptors_after, descriptors);
	assert_true(run_deferred());
}

static void folder_of(const void *address, char folder[PATH_MAX])
{
	Dl_info origin;

	require(dladdr(address, &origin) && realpath(origin.dli_fname, folder));
	dirname(folder);
}

static void it_stays_loaded_and_exports_dapls_entry_points_alone(void **state)
{
	static const char *const entry_points[] = { "dat_provider_init", "dat_provider_fini", "dapl_extensions" };
	void *library = dlopen(library_name, RTLD_NOW | RTLD_NOLOAD);
	char provider_folder[PATH_MAX];
	char build_folder[PATH_MAX];

	(void)state;
	require(library != NULL);
	for (size_t i = 0; i < COUNT_OF(entry_points); i++)
		assert_non_null(dlvsym(library, entry_points[i], "DAPL_CMA_2.0"));
	assert_null(dlsym(library, "evd_create"));
	assert_null(dlsym(library, "provider_calls"));

	folder_of(dlsym(library, entry_points[0]), provider_folder);
	folder_of(library_name, build_folder);
	assert_string_equal(dirname(provider_folder), dirname(build_folder));
	dlclose(library);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_absent_device_is_not_found_in_silence_and_nothing_is_left),
		cmocka_unit_test(it_stays_loaded_and_exports_dapls_entry_points_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
