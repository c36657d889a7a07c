/* LIDs, subnets and partitions, on a fake port. */
#include "test/providers/scm_ucm/rig/tcp_peer.h"
#include "test/providers/scm_ucm/rig/ud_peer.h"

#define NEAR_GID "fe80::2:c903:0:1"
#define NEIGHBOUR_GID "fe80::2:c903:0:2"
#define FAR_GID "fec0::7:2:c903:0:3"

enum {
	NEAR_LID = 0x10,
	OTHER_LID = 0xbf20,
	LMC = 2,
	LID_COUNT = 1 << LMC,
};

static struct fake_port infiniband(uint16_t lid, const char *gid)
{
	return (struct fake_port){
		.lid = lid,
		.key_count = 6,
		.keys = { 0xffff, 0x0280, 0, 0x8280, 0x0123, 0x8999 },
		.gids = { { 0, gid, IBV_GID_TYPE_IB, NULL } },
	};
}

static struct side *open_near(uint8_t lmc)
{
	struct fake_port port = infiniband(NEAR_LID, NEAR_GID);

	port.lmc = lmc;
	return open_side_with(port);
}

static struct side *open_other(const char *gid)
{
	return open_side_with(infiniband(OTHER_LID, gid));
}

/* With no GID the path must have no GRH. */
static void assert_path(struct ibv_ah_attr path, uint16_t lid, const char *gid)
{
	assert_int_equal(path.dlid, lid);
	assert_int_equal(path.is_global, gid != NULL);
	if (gid)
		assert_gid(path.grh.dgid, gid);
}

static void assert_paths(const struct side *side, uint16_t lid, const char *gid)
{
	assert_path(path_of(side), lid, gid);
	if (is_ucm())
		assert_path(service_path(side), lid, gid);
}

FABRIC_TEST(within_a_subnet_the_lid_and_the_service_level_make_the_path)
{
	set_environment("DAPL_IB_SL", "5");

	const struct pair pair = join(open_near(0), open_other(NEIGHBOUR_GID));

	assert_paths(pair.client, OTHER_LID, NULL);
	assert_paths(pair.server, NEAR_LID, NULL);
	assert_int_equal(path_of(pair.client).sl, 5);
	assert_int_equal(path_of(pair.client).src_path_bits, 0);
}

FABRIC_TEST(a_peer_in_another_subnet_gets_a_routing_header)
{
	const struct pair pair = join(open_near(0), open_other(FAR_GID));

	assert_paths(pair.client, OTHER_LID, FAR_GID);
	assert_paths(pair.server, NEAR_LID, NEAR_GID);
	assert_int_equal(path_of(pair.client).grh.hop_limit, 255);
}

FABRIC_TEST(global_routing_adds_the_header_within_a_subnet_too)
{
	set_environment("DAPL_GLOBAL_ROUTING", "1");

	const struct pair pair = join(open_near(0), open_other(NEIGHBOUR_GID));

	assert_path(path_of(pair.client), OTHER_LID, NEIGHBOUR_GID);
	assert_path(path_of(pair.server), NEAR_LID, NEAR_GID);
}

FABRIC_TEST(datagrams_are_addressed_like_connections)
{
	const struct side *sender = for_datagrams(open_near(0));
	struct side *neighbour = for_datagrams(open_other(NEIGHBOUR_GID));
	struct side *far = for_datagrams(open_other(FAR_GID));

	start_listening(neighbour);
	start_listening(far);
	exchange_a_datagram(sender, neighbour);
	assert_paths(sender, OTHER_LID, NULL);
	/* The same LID, which must not find the neighbour's handle. */
	exchange_a_datagram(sender, far);
	assert_paths(sender, OTHER_LID, FAR_GID);
}

FABRIC_TEST(connections_go_round_the_ports_lids_and_the_peer_answers_to_each)
{
	struct pair pair = join(open_near(LMC), open_other(NEIGHBOUR_GID));
	unsigned used = 0;

	for (int i = 0; i < LID_COUNT; i++, pair = another_pair(pair)) {
		const uint8_t bits = path_of(pair.client).src_path_bits;

		assert_in_range(bits, 0, LID_COUNT - 1);
		assert_path(path_of(pair.server), NEAR_LID + bits, NULL);
		used |= 1u << bits;
	}
	assert_int_equal(used, (1 << LID_COUNT) - 1);
}

FABRIC_TEST(the_requester_sends_to_the_lid_that_the_acceptor_sends_from)
{
	struct pair pair = join(open_other(NEIGHBOUR_GID), open_near(LMC));

	for (int i = 0; i < LID_COUNT; i++, pair = another_pair(pair))
		assert_path(path_of(pair.client), NEAR_LID + path_of(pair.server).src_path_bits, NULL);
}

static void assert_partition(const char *key, uint16_t index)
{
	set_environment("DAPL_IB_PKEY", key);

	const struct pair pair = join(open_near(0), open_other(NEIGHBOUR_GID));

	assert_int_equal(qp_of(pair.client).attr.pkey_index, index);
	assert_int_equal(qp_of(pair.server).attr.pkey_index, index);
	assert_int_equal(qp_of(for_datagrams(sibling_of(pair.client))).attr.pkey_index, index);
	if (is_ucm())
		assert_int_equal(qp_numbered(service_qp(pair.client)).attr.pkey_index, index);
}

FABRIC_TEST(a_partition_is_found_by_its_low_bits_and_full_membership_is_preferred)
{
	assert_partition("0x0280", 3);
	assert_partition("0x8280", 3);
	assert_partition("0x8123", 4);
	assert_partition("2457", 5);
	assert_partition("0", 0);
}

FABRIC_TEST(an_absent_partition_fails_the_open_and_lists_the_ports_keys)
{
	present_port(infiniband(NEAR_LID, NEAR_GID));

	const char *printed = refusal_with("DAPL_IB_PKEY", "0x8124");

	assert_non_null(strstr(printed, "0xffff"));
	assert_non_null(strstr(printed, "0x0123"));
	assert_non_null(strstr(printed, "0x8999"));
	assert_null(strstr(printed, "0x0000"));
	assert_non_null(strstr(refusal_with("DAPL_IB_PKEY", "0x8999,0x0123"), "DAPL_IB_PKEY=0x8999,0x0123"));
}

UCM_TEST(the_service_qp_can_stay_in_the_first_partition_for_old_peers)
{
	set_environment("DAPL_IB_PKEY", "0x8999");
	set_environment("DAPL_UCM_DEFAULT_PKEY", "1");

	const struct side *side = join(open_near(0), open_other(NEIGHBOUR_GID)).client;

	assert_int_equal(qp_of(side).attr.pkey_index, 5);
	assert_int_equal(qp_numbered(service_qp(side)).attr.pkey_index, 0);
}

UCM_TEST(a_ucm_address_is_the_fabric_address)
{
	const struct side *side = open_near(LMC);
	struct sockaddr_in6 expected = { .sin6_family = AF_INET6 };

	put_address(&expected,
		    &(struct endpoint){ NEAR_LID, service_qp(side), gid_from(NEAR_GID), .type = IBV_QPT_UD });
	assert_memory_equal(address_of(side), &expected, ADDRESS_SIZE);
}

/* The filler overwrites that many bytes of the address, from its GID on. */
static void connect_without_gid(const struct side *client, struct side *server, uint8_t filler, size_t size)
{
	uint8_t *address = memcpy(scratch(ADDRESS_SIZE), address_of(server), ADDRESS_SIZE);

	memset(address + ADDRESS_GID, filler, size);
	start_listening(server);
	connect_saying(client, address, server->qualifier, "");

	DAT_CR_HANDLE cr = expect_request(server);

	assert_path(service_path(client), OTHER_LID, NULL);
	establish(client, server, cr);
	assert_connection_works(client, server);
}

UCM_TEST(the_lid_and_qp_number_of_a_ucm_address_suffice)
{
	const struct side *client = open_near(0);

	connect_without_gid(client, open_other(NEIGHBOUR_GID), 0, sizeof(union ibv_gid));
	assert_paths(client, OTHER_LID, NULL);

	set_environment("DAPL_GLOBAL_ROUTING", "1");
	client = open_near(0);
	connect_without_gid(client, open_other(NEIGHBOUR_GID), 0, sizeof(union ibv_gid));
	assert_path(path_of(client), OTHER_LID, NEIGHBOUR_GID);
}

UCM_TEST(rubbish_after_the_qp_number_of_a_ucm_address_is_not_taken_for_a_gid)
{
	const struct side *client = open_near(0);

	connect_without_gid(client, open_other(NEIGHBOUR_GID), 0xa5, ADDRESS_SIZE - ADDRESS_GID);
	assert_paths(client, OTHER_LID, NULL);
}

SCM_TEST(an_scm_request_from_lid_0_is_not_connected)
{
	const struct tcp_peer *peer = calling(open_near(0));

	write_message(peer, with_word(peer_message(peer, REQ), AT_SOURCE + ADDRESS_LID, 0));
	accept_saying(peer->side, expect_request(peer->side), "");
	assert_int_equal(get16(read_message(peer).bytes, AT_OPERATION), REJ_CM);
	expect_connection_event(peer->side, ACCEPT_COMPLETION_ERROR);
}

SCM_TEST(an_scm_request_names_the_connections_lid_and_offers_no_other_gid)
{
	struct tcp_peer *peer = called_by(open_near(LMC), "");

	peer->endpoint.lid = OTHER_LID;

	const struct message request = establish_by_reply(peer, peer_message(peer, REP));
	const uint16_t lid = NEAR_LID + path_of(peer->side).src_path_bits;

	assert_message(request, with_word(side_message(peer, REQ), AT_SOURCE + ADDRESS_LID, lid));
}

static struct ud_peer *requester_at(uint16_t own_lid, uint16_t asked_lid)
{
	hold_timers();

	struct ud_peer *peer = requester_for(open_near(LMC));

	peer->self.endpoint.lid = own_lid;
	peer->self.endpoint.gid = gid_from(NEIGHBOUR_GID);
	peer->other.endpoint.lid = asked_lid;
	peer->other.endpoint.gid = gid_from(NEAR_GID);
	return peer;
}

UCM_TEST(a_ucm_acceptor_answers_with_the_lid_that_it_was_asked_at)
{
	struct ud_peer *peer = requester_at(OTHER_LID, NEAR_LID);

	for (uint8_t bits = 0; bits < LID_COUNT; bits += 3, peer = next_requester(peer)) {
		peer->other.endpoint.lid = NEAR_LID + bits;

		const struct message reply = be_accepted(peer);

		assert_message(reply, from_side(peer, REP));
		assert_int_equal(path_of(peer->side).src_path_bits, bits);
		assert_paths(peer->side, OTHER_LID, NULL);
	}
}

UCM_TEST(requests_that_differ_only_in_their_lid_are_two)
{
	struct ud_peer *peer = requester_at(OTHER_LID, NEAR_LID);
	DAT_CR_HANDLE first = ask(peer);

	peer->self.endpoint.lid++;
	assert_ptr_not_equal(ask(peer), first);
}

UCM_TEST(a_request_from_a_lid_that_no_port_can_have_is_dropped)
{
	static const uint16_t lids[] = { 0, 0xc000, 0xffff };
	const struct ud_peer *peer = requester_at(OTHER_LID, NEAR_LID);

	for (size_t i = 0; i < COUNT_OF(lids); i++)
		tell(peer, with_word(from_peer(peer, REQ), AT_SOURCE + ADDRESS_LID, lids[i]));
	hear_nothing(peer);
	assert_empty(peer->side->cr_evd);
}

UCM_TEST(an_infiniband_port_refuses_the_address_of_a_roce_port)
{
	const struct side *roce = open_listening_side();

	assert_error_type(try_connect(open_near(0), roce), DAT_INVALID_ADDRESS);
}
