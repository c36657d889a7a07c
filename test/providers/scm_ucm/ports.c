/* What dat.conf's parameter may name, and the address that the adapter gets. */
#include <arpa/inet.h>

#include "test/providers/scm_ucm/rig/message.h"
#include "test/providers/scm_ucm/rig/providers.h"
#include "test/support/guest/fake_verbs.h"

static struct pair pair_on(const char *port)
{
	struct side *client = open_entry(entry(port));

	return join(client, open_entry(entry(port)));
}

FABRIC_TEST(no_port_and_port_0_mean_port_1)
{
	const struct pair pair = join(open_entry(entry("no-port")), open_entry(entry("port-0")));

	assert_string_equal(named_attribute(pair.client->attributes, "DAT_IB_PORT_NUMBER"), "1");
	assert_string_equal(named_attribute(pair.server->attributes, "DAT_IB_PORT_NUMBER"), "1");
}

FABRIC_TEST(an_absent_port_or_the_start_of_a_name_is_not_found)
{
	assert_entry_fails(entry("port-2"), DAT_PROVIDER_NOT_FOUND);
	assert_entry_fails(entry("no-device"), DAT_PROVIDER_NOT_FOUND);
}

FABRIC_TEST(a_device_may_have_any_name_of_63_bytes)
{
	assert_int_equal(strlen(pair_on("long-name").client->attributes->ia.adapter_name), 63);
}

FABRIC_TEST(a_port_with_no_ipv4_address_connects_by_ipv6)
{
	const struct pair pair = pair_on("ipv6-only");

	assert_gid(path_of(pair.client).grh.dgid, "2001:db8::1");
	assert_gid(path_of(pair.server).grh.dgid, "2001:db8::1");
}

FABRIC_TEST(a_query_takes_no_resource_and_gives_the_address_without_a_qp)
{
	uint8_t queried[ADDRESS_SIZE], opened[ADDRESS_SIZE];
	DAT_IA_HANDLE query;
	DAT_IA_ATTR attr;

	assert_ok(dat_ib_open_query(provider_name, &query, DAT_IA_FIELD_ALL, &attr, 0, NULL));
	memcpy(queried, attr.ia_address_ptr, sizeof(queried));
	assert_ok(dat_ib_close_query(query));
	assert_int_equal(fake_verbs()->resources_asked, 0);

	memcpy(opened, address_of(open_side()), sizeof(opened));
	if (is_ucm())
		put32(opened, ADDRESS_QP, 0);
	assert_memory_equal(queried, opened, sizeof(opened));
}

/* The subnet is that of a dummy interface, which leads nowhere. */
FABRIC_TEST(a_connect_to_an_unused_address_ends_and_holds_up_no_other)
{
	struct side *lost = open_entry(entry("long-name"));
	const in_addr_t unused = inet_addr("198.18.1.9");
	uint8_t *address = memcpy(scratch(ADDRESS_SIZE), address_of(lost), ADDRESS_SIZE);
	struct side *client = sibling_of(lost);

	memcpy(address + (is_ucm() ? 12 : offsetof(struct sockaddr_in, sin_addr)), &unused, sizeof(unused));
	if (is_ucm())
		memcpy(address + ADDRESS_TAIL, &unused, sizeof(unused));
	lost->connect_evd = create_evd(lost, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	renew_ep(lost, NULL);
	assert_ok(try_connect_to(lost->ep, (DAT_IA_ADDRESS_PTR)address, 5000, 500 * MILLISECOND));
	join(client, open_entry(entry("long-name")));

	const DAT_EVENT_NUMBER end = next_event(lost->connect_evd).event_number;

	require(end == DAT_CONNECTION_EVENT_TIMED_OUT || end == DAT_CONNECTION_EVENT_UNREACHABLE);
	expect_silence(lost->connect_evd);
}

SCM_TEST(scm_takes_the_address_of_the_ports_own_interface_or_else_the_first)
{
	assert_address(address_of(open_entry(entry("long-name"))), "198.18.1.1");
	assert_address(address_of(open_entry(entry("ipv6-only"))), HOST_ADDRESS);
}

SCM_TEST(scms_socket_may_be_on_an_interface_without_rdma)
{
	set_environment("DAPL_SCM_NETDEV", "docker0");

	const struct pair pair = working_pair();

	assert_address(address_of(pair.server), "172.17.0.1");
	assert_address(query_ep(pair.client).remote_ia_address_ptr, "172.17.0.1");
	assert_gid(path_of(pair.client).grh.dgid, HOST_GID);
}

SCM_TEST(an_absent_interface_for_scms_socket_fails_the_open_and_lists_the_others)
{
	const char *printed = refusal_with("DAPL_SCM_NETDEV", "ib7");

	assert_non_null(strstr(printed, "eth0"));
	assert_non_null(strstr(printed, "docker0"));
}

UCM_TEST(a_ucm_address_on_roce_holds_the_ipv4_address_twice)
{
	const uint8_t *address = (const uint8_t *)address_of(open_side());
	const in_addr_t host = inet_addr(HOST_ADDRESS);
	const struct qp_record service = qp_numbered(get32(address, ADDRESS_QP));

	assert_int_equal(((const DAT_SOCK_ADDR *)address)->sa_family, AF_INET6);
	assert_int_equal(get16(address, ADDRESS_LID), 0xffff);
	assert_memory_equal(address + 8, "DAPL", 4);
	assert_memory_equal(address + 12, &host, sizeof(host));
	assert_memory_equal(address + ADDRESS_TAIL, &host, sizeof(host));
	assert_int_equal(service.attr.qkey, Q_KEY);
}

UCM_TEST(a_ucm_qualifier_belongs_to_its_adapter_and_has_16_bits)
{
	struct side *first = open_side();
	struct side *second = open_side();

	assert_ok(try_listen(first, 5000));
	assert_ok(try_listen(second, 5000 + 65536));
	assert_int_equal(DAT_GET_TYPE(try_listen(sibling_of(first), 5000 + 65536)), DAT_CONN_QUAL_IN_USE);
	second->qualifier = 5000;
	join(open_side(), second);
	assert_empty(first->cr_evd);
}
