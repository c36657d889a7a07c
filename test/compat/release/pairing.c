#include "test/compat/release/pairing.h"

#include "test/providers/soft/path.h"
#include "test/support/child.h"
#include "test/support/origin.h"

#include <libgen.h>
#include <stdlib.h>

#define RELEASE_VARIABLE "TEST_RELEASE_LIBRARIES"
#define ACCEPTS_VARIABLE "TEST_ROLE_ACCEPTS"

static void prepare_role(bool on_release, bool accepts)
{
	set_environment("LD_LIBRARY_PATH", on_release ? getenv(RELEASE_VARIABLE) : build_path("lib"));
	set_environment(ACCEPTS_VARIABLE, accepts ? "yes" : "no");
}

void run_in_each_pairing(const char *first_role, const char *second_role)
{
	if (!getenv(RELEASE_VARIABLE))
		skip_on_this_machine("there is no git history from which to build the release");
	force_path("tcp");
	for (int pairing = 0; pairing < 4; pairing++) {
		const bool first_is_release = pairing % 2, first_accepts = pairing / 2;

		printf("%s is %s, and %s\n", first_role, first_is_release ? "the release" : "this build",
		       first_accepts ? "accepts" : "requests");
		prepare_role(first_is_release, first_accepts);

		struct child *first = spawn_role(first_role);

		prepare_role(!first_is_release, !first_accepts);
		expect_clean_exit(spawn_partner(first, second_role));
		expect_clean_exit(first);
	}
}

static bool variable_is(const char *name, const char *expected)
{
	const char *value = getenv(name);

	return value && expected && strcmp(value, expected) == 0;
}

bool runs_on_release(void)
{
	return variable_is("LD_LIBRARY_PATH", getenv(RELEASE_VARIABLE));
}

static void assert_provider_is_the_intended_one(const struct side *side)
{
	const char *library = provider_library(side);

	assert_true(variable_is("LD_LIBRARY_PATH",
				dirname(memcpy(scratch(strlen(library) + 1), library, strlen(library) + 1))));
}

void connect_to_partner(struct side *side, DAT_COUNT depth, DAT_SRQ_HANDLE srq)
{
	DAT_EP_ATTR attributes = ep_attributes(depth);
	struct introduction acceptor;

	assert_provider_is_the_intended_one(side);
	if (srq)
		assert_ok(dat_ep_create_with_srq(side->ia, side->pz, side->recv_evd, side->request_evd,
						 side->connect_evd, srq, &attributes, &side->ep));
	else
		renew_ep(side, &attributes);
	if (variable_is(ACCEPTS_VARIABLE, "yes")) {
		start_listening(side);
		introduce(side);
		assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	} else {
		channel_receive(PARENT_CHANNEL, &acceptor, sizeof(acceptor));
		assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&acceptor.address, acceptor.qualifier,
					 TEST_TIMEOUT));
	}
	expect_connection_event(side, ESTABLISHED);
	assert_path(side, "tcp");
}

struct buffer exchange_buffers(const struct buffer *own)
{
	struct buffer partners;

	channel_send(PARENT_CHANNEL, own, sizeof(*own));
	channel_receive(PARENT_CHANNEL, &partners, sizeof(partners));
	return partners;
}
