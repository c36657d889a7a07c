#include "test/compat/interop/peer.h"

#include "test/support/child.h"
#include "test/support/origin.h"

#include <arpa/inet.h>
#include <infiniband/verbs.h>

enum {
	OUR_QUALIFIER = 4001,
	OLD_QUALIFIER = 4002
};

/* Both processes are this program, so it travels as it lies in memory. */
struct introduction {
	struct sockaddr_in6 address;
	DAT_CONN_QUAL qualifier;
	struct buffer buffer;
	bool requests;
};

/* The form that 2.1.10 has on RoCE: LID 0, the service QP's number, the GID of index 0, and last the QP type. */
static struct sockaddr_in6 fabric_address(const struct side *side)
{
	const struct sockaddr_in6 *own = (const struct sockaddr_in6 *)address_of(side);
	const char *gid = named_attribute(side->attributes, "DAT_IB_GID");
	struct sockaddr_in6 address = {
		.sin6_family = AF_INET6,
		.sin6_flowinfo = own->sin6_flowinfo,
		.sin6_scope_id = htonl(IBV_QPT_UD),
	};

	require(gid && inet_pton(AF_INET6, gid, &address.sin6_addr) == 1);
	return address;
}

static void play_with_other(struct peer *peer, scenario *play)
{
	struct side *side = peer->side;
	const bool is_our_ucm = !peer->is_old && provider_of(side)->has_address_per_adapter;
	struct introduction introduction = {
		.address = is_our_ucm ? fabric_address(side) : *(const struct sockaddr_in6 *)address_of(side),
		.qualifier = peer->is_old ? OLD_QUALIFIER : OUR_QUALIFIER,
		.buffer = side->buffer,
		.requests = peer->requests,
	};

	assert_ok(try_listen(side, introduction.qualifier));
	channel_send(peer->channel, &introduction, sizeof(introduction));
	channel_receive(peer->channel, &introduction, sizeof(introduction));
	peer->other_address = introduction.address;
	peer->other = (struct side){ .qualifier = introduction.qualifier, .buffer = introduction.buffer };
	if (peer->is_old)
		peer->requests = !introduction.requests;

	play(peer);

	meet(peer);
	expect_silence(side->cr_evd);
	assert_empty(side->connect_evd);
	meet(peer);
}

void play_ours(scenario *play, bool requests, const char *old_role)
{
	struct side *side = open_side();

	set_environment("LD_LIBRARY_PATH", "");
	if (provider_of(side)->has_address_per_adapter)
		set_environment("LD_PRELOAD", build_path("test/add_grh.so"));
	/* A sanitizer would refuse the preload, and report the old libraries' leaks. */
	set_environment("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0");

	struct child *old = spawn_role(old_role);

	play_with_other(&(struct peer){ .side = side, .requests = requests, .channel = old->channel }, play);
	expect_clean_exit(old);
}

void play_old(scenario *play)
{
	struct side *side = open_side();
	const char *our_folder = build_path("lib");

	require(strncmp(provider_library(side), our_folder, strlen(our_folder)) != 0);
	play_with_other(&(struct peer){ .side = side, .is_old = true, .channel = PARENT_CHANNEL }, play);
}

void meet(const struct peer *peer)
{
	char token = 0;

	channel_send(peer->channel, &token, sizeof(token));
	channel_receive(peer->channel, &token, sizeof(token));
}
