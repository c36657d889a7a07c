#include "test/providers/scm_ucm/rig/providers.h"

#include <stdio.h>

#include "test/support/process.h"

static bool restore_provider(void *name)
{
	provider_name = name;
	return true;
}

void use_provider(const char *name)
{
	defer(RELEASE_MEMORY, restore_provider, provider_name);
	provider_name = (char *)name;
	start_fake_ports();
}

bool is_ucm(void)
{
	return strcmp(provider_name, "ucm") == 0;
}

const char *entry(const char *port)
{
	char *name = scratch(DAT_NAME_MAX_LENGTH);

	snprintf(name, DAT_NAME_MAX_LENGTH, "%s-%s", provider_name, port);
	return name;
}

void assert_one_line(const char *text)
{
	const char *end = strchr(text, '\n');

	if (!end || end[1])
		fail_at(HERE, "not one line: \"%s\"", text);
}

const char *refusal_with(const char *variable, const char *value)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	set_environment(variable, value);

	struct capture *capture = begin_capture();
	const DAT_RETURN opened = dat_ia_open(provider_name, EVD_LENGTH, &async_evd, &ia);
	const char *printed = end_capture(capture);

	assert_error_type(opened, DAT_INVALID_ADDRESS);
	assert_one_line(printed);
	assert_non_null(strstr(printed, variable));
	return printed;
}

struct pair join(struct side *client, struct side *server)
{
	if (!server->psp)
		start_listening(server);
	connect_pair(client, server);
	assert_connection_works(client, server);
	return (struct pair){ client, server };
}

struct pair working_pair(void)
{
	struct side *client = open_side();

	return join(client, open_side());
}

struct pair another_pair(struct pair pair)
{
	struct side *client = sibling_of(pair.client);

	return join(client, sibling_of(pair.server));
}

void set_read_depths(struct side *side, DAT_COUNT in, DAT_COUNT out)
{
	DAT_EP_ATTR attributes = ep_attributes(DEFAULT_DEPTH);

	attributes.max_rdma_read_in = in;
	attributes.max_rdma_read_out = out;
	renew_ep(side, &attributes);
}

void connect_saying(const struct side *side, const void *address, DAT_CONN_QUAL qualifier, const char *text)
{
	assert_ok(dat_ep_connect(side->ep, (DAT_IA_ADDRESS_PTR)address, qualifier, DAT_TIMEOUT_INFINITE,
				 (DAT_COUNT)strlen(text), (char *)text, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
}

void accept_saying(const struct side *side, DAT_CR_HANDLE cr, const char *text)
{
	assert_ok(dat_cr_accept(cr, side->ep, (DAT_COUNT)strlen(text), (char *)text));
}

static void assert_data(const void *data, DAT_COUNT size, const char *text)
{
	assert_int_equal(size, strlen(text));
	if (size)
		assert_memory_equal(data, text, strlen(text));
}

DAT_CR_HANDLE expect_request_saying(const struct side *side, const char *text)
{
	DAT_CR_HANDLE cr = expect_request(side);
	const DAT_CR_PARAM request = query_request(cr);

	assert_data(request.private_data, request.private_data_size, text);
	return cr;
}

void assert_says(DAT_CONNECTION_EVENT_DATA data, const char *text)
{
	assert_data(data.private_data, data.private_data_size, text);
}

struct side *for_datagrams(struct side *side)
{
	const DAT_EP_ATTR attributes = ud_attributes(DEFAULT_DEPTH);

	renew_ep(side, &attributes);
	return side;
}

void exchange_a_datagram(const struct side *sender, const struct side *receiver)
{
	const struct exchange_ends ends = exchange_handles(sender, receiver);

	assert_datagram_arrives(sender, &ends.requester.address, receiver);
}
