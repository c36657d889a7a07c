/* When the device or the system says no. */
#include <arpa/inet.h>
#include <errno.h>
#include <sys/resource.h>

#include "test/support/child.h"
#include "test/support/guest/device.h"
#include "test/support/guest/fake_verbs.h"
#include "test/support/guest/guest.h"
#include "test/support/process.h"
#include "test/support/suite.h"

enum {
	NOBODY = 65534
};

CONNECTED_TEST(a_post_that_the_driver_refuses_fails_and_disturbs_no_other)
{
	struct fake_verbs *fake = fake_verbs();

	post_receives(server, 0, 2);
	post_sends(client, 0, 1);
	fake->post_error = ENOMEM;
	assert_error_type(post_receive(server, 9), DAT_INSUFFICIENT_RESOURCES);
	fake->post_error = -EINVAL;
	assert_error_type(post_send(client, 9, NO_FLAGS), DAT_INVALID_PARAMETER);
	fake->post_error = 0;
	post_receives(server, 2, 3);
	post_sends(client, 1, 3);
	expect_completions(client->request_evd, 0, 3, DAT_DTO_SUCCESS);
	expect_completions(server->recv_evd, 0, 3, DAT_DTO_SUCCESS);
}

TEST(the_inline_size_is_the_setting_or_what_the_device_allows)
{
	set_environment("DAPL_MAX_INLINE", "128");

	const struct side *client = open_side();

	limit_inline_size(40);

	const struct side *server = open_listening_side();

	connect_pair(client, server);
	assert_true(goes_inline(client, server, 128));
	assert_false(goes_inline(client, server, 129));
	assert_true(goes_inline(server, client, 32));
	assert_false(goes_inline(server, client, 41));
}

static DAT_RETURN make_one_of_everything(DAT_IA_HANDLE ia)
{
	static char memory[64];
	DAT_HANDLE pz, lmr, evd, ep, psp;
	DAT_RETURN ret = dat_pz_create(ia, &pz);

	if (ret == DAT_SUCCESS)
		ret = try_register(ia, pz, memory, sizeof(memory), &lmr);
	if (ret == DAT_SUCCESS)
		ret = dat_evd_create(ia, EVD_LENGTH, DAT_HANDLE_NULL, DAT_EVD_DEFAULT_FLAG, &evd);
	if (ret == DAT_SUCCESS)
		ret = dat_ep_create(ia, pz, evd, DAT_HANDLE_NULL, evd, NULL, &ep);
	if (ret == DAT_SUCCESS)
		ret = dat_psp_create(ia, 5000, evd, DAT_PSP_CONSUMER_FLAG, &psp);
	return ret == DAT_SUCCESS ? try_connect_to(ep, query_attributes(ia)->ia.ia_address_ptr, 5001, TEST_TIMEOUT)
				  : ret;
}

/* The side has librdmacm open what it keeps for the whole process, before descriptors are counted. */
SIDE_TEST(each_failed_verbs_call_gives_an_error_and_leaves_nothing)
{
	start_listening(side);

	const size_t descriptors = count_descriptors();
	struct fake_verbs *fake = fake_verbs();
	int failing = 0;

	do {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
		DAT_IA_HANDLE ia = DAT_HANDLE_NULL;

		fake->calls_to_failure = ++failing;

		DAT_RETURN ret = dat_ia_open(provider_name, EVD_LENGTH, &async_evd, &ia);

		if (ret == DAT_SUCCESS) {
			ret = make_one_of_everything(ia);
			assert_ok(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
		}
		if (fake->calls_to_failure)
			assert_ok(ret);
		else
			assert_error_type(ret, DAT_INSUFFICIENT_RESOURCES);
		assert_int_equal(count_descriptors(), descriptors);
	} while (!fake->calls_to_failure);
	assert_true(failing > 10);
}

/* Root is exempt from the limit. */
CHILD_ROLE(be_an_ordinary_user)
{
	const struct rlimit limit = { .rlim_cur = 65536, .rlim_max = 65536 };
	const size_t size = 1 << 20;
	void *memory = scratch_pages(size);
	struct side *side = open_side();
	DAT_LMR_HANDLE lmr;

	start_listening(side);
	require(setrlimit(RLIMIT_MEMLOCK, &limit) == 0);

	struct capture *capture = begin_capture();
	const int changed = seteuid(NOBODY);
	const DAT_RETURN first = try_register(side->ia, side->pz, memory, size, &lmr);
	const DAT_RETURN second = try_register(side->ia, side->pz, memory, size, &lmr);
	const int changed_back = seteuid(0);
	const char *printed = end_capture(capture);

	require(changed == 0 && changed_back == 0);
	assert_error(first, DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY_REGION);
	assert_status(second, first);
	assert_non_null(strstr(printed, "for 1048576 bytes; the locked-memory limit is 64 KiB"));
	assert_ptr_equal(strchr(printed, '\n'), printed + strlen(printed) - 1);
}

TEST(a_low_locked_memory_limit_is_explained_once)
{
	expect_clean_exit(spawn_role("be_an_ordinary_user"));
}

TEST(an_address_that_never_answers_is_unreachable_after_the_tries_that_are_set)
{
	const struct sockaddr_in unused = { .sin_family = AF_INET, .sin_addr.s_addr = inet_addr("198.51.100.9") };

	set_environment("DAPL_CM_ARP_TIMEOUT_MS", "100");
	set_environment("DAPL_CM_ARP_RETRY_COUNT", "3");

	const struct side *side = open_entry("flapping");
	const uint64_t began = now();

	assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&unused, 5000, DAT_TIMEOUT_INFINITE));
	expect_connection_event(side, UNREACHABLE);
	assert_true(now() - began >= 250 * (uint64_t)MILLISECOND);
}
