/* What only a provider on an RDMA device promises. The option --no-adapter leaves this group out. */
#include "test/support/suite.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

static void assert_attribute_matches(const struct side *side, const char *name, const char *pattern)
{
	const char *value = named_attribute(side->attributes, name);
	regex_t expression;

	if (!value)
		fail_at(HERE, "there is no attribute %s", name);
	require(regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) == 0);

	const int mismatch = regexec(&expression, value, 0, NULL, 0);

	regfree(&expression);
	if (mismatch)
		fail_at(HERE, "%s is \"%s\", which does not match %s", name, value, pattern);
}

SIDE_TEST(the_named_attributes_describe_the_port_in_the_customary_order)
{
	static const DAT_NAMED_ATTR expected[] = {
		{ "DAT_IB_PROVIDER_NAME", "^(CMA|SCM|UCM)$" },
		{ "DAT_IB_DEVICE_NAME", "." },
		{ "DAT_IB_CONNECTIVITY_MODE", "^DIRECT$" },
		{ "DAT_IB_RDMA_READ", "^TRUE$" },
		{ "DAT_IB_NODE_GUID", "^[0-9a-f]{4}(:[0-9a-f]{4}){3}$" },
		{ "DAT_IB_GID", "^[0-9a-f]{4}(:[0-9a-f]{4}){7}$" },
		{ "DAT_IB_TRANSPORT_MTU", "^(256|512|1024|2048|4096)$" },
		{ "DAT_IB_PORT_STATUS", "^ACTIVE$" },
		{ "DAT_IB_PORT_NUMBER", "^[1-9][0-9]*$" },
		{ "DAT_EXTENSION_INTERFACE", "^(TRUE|FALSE)$" },
		{ DAT_IB_ATTR_FETCH_AND_ADD, "^(TRUE|FALSE)$" },
		{ DAT_IB_ATTR_CMP_AND_SWAP, "^(TRUE|FALSE)$" },
		{ DAT_IB_ATTR_IMMED_DATA, "^(TRUE|FALSE)$" },
		{ DAT_IB_ATTR_UD, "^TRUE$" },
	};
	/* cma lacks the last. Counters follow, the three about the link, and those of datx.h. */
	const size_t count = COUNT_OF(expected) - !must_have(side, FEATURE_DATAGRAMS);

	assert_int_equal(side->attributes->provider.num_provider_specific_attr,
			 count + 10 + !provider_of(side)->uses_verbs);
	for (size_t i = 0; i < count; i++) {
		assert_attribute_matches(side, expected[i].name, expected[i].value);
		assert_string_equal(side->attributes->provider.provider_specific_attr[i].name, expected[i].name);
	}
}

SIDE_TEST(the_links_speed_is_the_kernels)
{
	char path[DAT_NAME_MAX_LENGTH + 64], rate[32] = "";

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/%s/rate", side->attributes->ia.adapter_name,
		 named_attribute(side->attributes, "DAT_IB_PORT_NUMBER"));

	FILE *file = fopen(path, "re");

	require(file != NULL);
	assert_non_null(fgets(rate, sizeof(rate), file));
	fclose(file);
	assert_attribute_matches(side, DAT_ATTR_LINK_LAYER, "^(InfiniBand|RoCE|iWARP)$");
	assert_int_equal(strtoul(named_attribute(side->attributes, DAT_ATTR_LINK_SPEED), NULL, 10),
			 (unsigned long)(1000 * strtod(rate, NULL)));
}

SIDE_TEST(the_adapter_is_a_device_that_the_kernel_knows_by_that_guid)
{
	char path[DAT_NAME_MAX_LENGTH + 64], guid[32] = "";

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/node_guid", side->attributes->ia.adapter_name);

	FILE *file = fopen(path, "re");

	require(file != NULL);

	const int fields = fscanf(file, "%31s", guid);

	fclose(file);
	assert_int_equal(fields, 1);
	assert_attribute_matches(side, "DAT_IB_NODE_GUID", guid);
}

SIDE_TEST(the_limit_on_private_data_is_the_customary_one)
{
	assert_int_equal(side->attributes->provider.max_private_data_size,
			 provider_of(side)->customary_private_data_size);
}

CONNECTED_TEST(a_small_send_is_copied_in_the_call_and_needs_no_key)
{
	if (quirks_of(client)->sends_nothing_inline)
		skip_on_this_provider("the device may send nothing inline");

	uint8_t message[32];
	DAT_LMR_TRIPLET local = { (uintptr_t)message, sizeof(message), 0 };

	fill_pattern(message, sizeof(message), 1);
	post_receives(server, 0, 1);
	assert_ok(dat_ep_post_send(client->ep, 1, &local, cookie_of(0), NO_FLAGS));
	prefill(message);
	expect_success(server->recv_evd, 0);
	assert_true(has_pattern(slot(server, 0), sizeof(message), 1));
}

CONNECTED_TEST(a_send_completes_only_once_it_is_received)
{
	need_sends_that_wait(client);
	post_sends(client, 0, 1);
	expect_silence(client->request_evd);
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_flushed(client->request_evd, 0, 1);
}

CONNECTED_TEST(the_sender_learns_that_its_message_was_too_long)
{
	assert_ok(dat_ep_post_recv(server->ep, 0, NULL, cookie_of(0), NO_FLAGS));
	post_sends(client, 0, 1);
	if (provider_of(client)->succeeds_before_delivery) {
		expect_success(client->request_evd, 0);
		expect_connection_end(client);
	} else {
		expect_completion(client->request_evd, 0, DAT_DTO_ERR_REMOTE_RESPONDER);
		expect_connection_event(client, BROKEN);
	}
}
