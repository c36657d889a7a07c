/* The ports and datagrams of names, as a bare peer sees them. */
#include "test/conformance/names/bare_names.h"
#include "test/support/process.h"
#include "test/support/task.h"

#include <dirent.h>
#include <stdlib.h>

enum {
	OTHER_BASE_PORT = 12288,
	FLOOD = 40,
};

/* Asks from a bare socket, and checks every byte of the answer. */
static void assert_answers_on(const struct side *server, const char *name, uint16_t port)
{
	const int asker = open_asking_socket(host_of(server));
	const struct name_datagram query = query_for(server, name, 1), expected = answer_to(query, server);

	send_bytes(asker, &query, sizeof(query), with_port(host_of(server), port));

	const struct name_datagram answer = receive_datagram(asker, NULL);

	assert_memory_equal(&answer, &expected, sizeof(answer));
}

SIDE_TEST(a_publisher_takes_the_first_free_port_of_eight)
{
	struct name_ports *ports = take_ports(host_of(side), BASE_PORT);

	start_listening(side);
	assert_error_type(datx_name_publish(side->psp, ports->name, NULL), DAT_CONN_QUAL_UNAVAILABLE);
	for (unsigned int choice = PORT_CHOICES; choice-- > 0;) {
		give_port_back(ports, choice);
		assert_ok(datx_name_publish(side->psp, ports->name, NULL));
		assert_answers_on(side, ports->name, port_of(ports->name, BASE_PORT, choice));
		assert_resolves(side, ports->name, side);
		assert_ok(datx_name_withdraw(side->psp));
	}
}

SIDE_TEST(names_whose_hashes_collide_are_told_apart)
{
	struct name_ports *ports = take_ports(host_of(side), BASE_PORT);
	struct side *other = sibling_of(side);
	char *twin = unique_name();
	unsigned int number = 0;

	do
		snprintf(twin, DATX_MAX_NAME_LENGTH, "%.30s-%u", ports->name, number++);
	while (port_of(twin, BASE_PORT, 0) != port_of(ports->name, BASE_PORT, 0));
	start_listening(side);
	start_listening(other);
	give_port_back(ports, 0);
	assert_ok(datx_name_publish(side->psp, ports->name, NULL));
	assert_unknown(side, twin, side);
	give_port_back(ports, 1);
	assert_ok(datx_name_publish(other->psp, twin, NULL));
	assert_resolves(side, ports->name, side);
	assert_resolves(side, twin, other);
	assert_ok(datx_name_withdraw(side->psp));
	assert_resolves(side, twin, other);
}

SIDE_TEST(a_publisher_answers_nothing_but_a_query_for_its_name)
{
	struct name_ports *ports = take_ports(host_of(side), BASE_PORT);
	const union host publisher = with_port(host_of(side), port_of(ports->name, BASE_PORT, 0));
	const int asker = open_asking_socket(&publisher);
	const struct name_datagram query = query_for(side, ports->name, 1), last = query_for(side, ports->name, 2);
	const size_t wrong_sizes[] = { 0, sizeof(query) - 1, sizeof(query) + 1 };
	uint8_t bytes[sizeof(query) + 1] = { 0 };

	start_listening(side);
	give_port_back(ports, 0);
	assert_ok(datx_name_publish(side->psp, ports->name, NULL));

	const struct name_datagram answer = answer_to(query, side);

	memcpy(bytes, &query, sizeof(query));
	for (size_t i = 0; i < COUNT_OF(wrong_sizes); i++)
		send_bytes(asker, bytes, wrong_sizes[i], publisher);
	send_bytes(asker, &answer, sizeof(answer), publisher);
	/* Datagrams are answered in order, so an answer to a damaged one would come first. */
	for (size_t at = 0; at < sizeof(query); at++) {
		if (at - offsetof(struct name_datagram, nonce) < sizeof(query.nonce))
			continue;
		bytes[at] ^= 0x80;
		send_bytes(asker, bytes, sizeof(query), publisher);
		bytes[at] ^= 0x80;
		send_bytes(asker, &last, sizeof(last), publisher);
		assert_memory_equal(receive_datagram(asker, NULL).nonce, last.nonce, sizeof(last.nonce));
	}
	for (size_t i = 0; i < FLOOD; i++)
		send_bytes(asker, &query, sizeof(query), publisher);
	for (size_t i = 0; i < FLOOD; i++)
		assert_memory_equal(receive_datagram(asker, NULL).nonce, query.nonce, sizeof(query.nonce));
}

SIDE_TEST(a_resolve_may_start_before_the_name_is_published)
{
	struct name_ports *ports = take_ports(host_of(side), BASE_PORT);
	struct resolution *early = prepare_resolution(side, host_of(side), ports->name, TEST_TIMEOUT);
	struct task *task = start_task(try_resolve, early);
	struct name_datagram expected = query_for(side, ports->name, 0);

	for (unsigned int choice = 0; choice < PORT_CHOICES; choice++) {
		const struct name_datagram query = receive_datagram(ports->sockets[choice], NULL);

		memcpy(expected.nonce, query.nonce, sizeof(query.nonce));
		assert_memory_equal(&query, &expected, sizeof(query));
		give_port_back(ports, choice);
	}
	/* These need the adapter's mutex. */
	start_listening(side);
	assert_ok(datx_name_publish(side->psp, ports->name, NULL));
	assert_ok(finish_task(task));
	assert_leads_to(early, side);
}

SIDE_TEST(the_first_round_asks_one_port)
{
	const struct name_ports *ports = take_ports(host_of(side), BASE_PORT);

	assert_error_type(try_resolve(prepare_resolution(side, host_of(side), ports->name, 0)), DAT_TIMEOUT_EXPIRED);
	receive_datagram(ports->sockets[0], NULL);
	pause_for(QUIET_TIME);
	for (unsigned int choice = 0; choice < PORT_CHOICES; choice++)
		require(!is_readable(ports->sockets[choice]));
}

SIDE_TEST(a_resolver_ignores_stale_and_damaged_answers)
{
	const struct name_ports *ports = take_ports(host_of(side), BASE_PORT);
	const int publisher = ports->sockets[0];
	struct resolution *resolution = prepare_resolution(side, host_of(side), ports->name, TEST_TIMEOUT);
	union host asker;

	assert_error_type(try_resolve(prepare_resolution(side, host_of(side), ports->name, 0)), DAT_TIMEOUT_EXPIRED);

	const struct name_datagram earlier = receive_datagram(publisher, NULL);
	struct task *task = start_task(try_resolve, resolution);
	const struct name_datagram query = receive_datagram(publisher, &asker);

	side->qualifier = 1;

	const struct name_datagram sound = answer_to(query, side);
	struct name_datagram wrong[] = { answer_to(earlier, side), query, sound, sound, sound, sound };

	wrong[2].name[0]++;
	wrong[3].version++;
	wrong[4].address[1] = 5;
	wrong[5].provider = 5;
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		send_bytes(publisher, &wrong[i], sizeof(wrong[i]), asker);
	send_bytes(publisher, &sound, sizeof(sound) - 1, asker);
	side->qualifier = UINT64_C(0x0102030405060708);

	const struct name_datagram right = answer_to(query, side);

	send_bytes(publisher, &right, sizeof(right), asker);
	assert_ok(finish_task(task));
	assert_leads_to(resolution, side);
}

SIDE_TEST(another_kind_of_providers_name_is_refused)
{
	const struct name_ports *ports = take_ports(host_of(side), BASE_PORT);
	struct resolution *resolution = prepare_resolution(side, host_of(side), ports->name, TEST_TIMEOUT);
	struct task *task = start_task(try_resolve, resolution);
	union host asker;
	struct name_datagram answer = answer_to(receive_datagram(ports->sockets[0], &asker), side);

	answer.provider = answer.provider == 3 ? 1 : 3;
	/* Only a ucm address has bytes in the place of a scope. */
	memset(answer.address + offsetof(struct sockaddr_in6, sin6_scope_id), 0, sizeof(uint32_t));
	send_bytes(ports->sockets[0], &answer, sizeof(answer), asker);
	assert_error_type(finish_task(task), DAT_INVALID_ADDRESS);
	assert_untouched(resolution->address);
}

/* The resolver has other ports than the publisher, and the test carries every second datagram between them. */
TEST(a_resolve_survives_the_loss_of_half_the_datagrams_each_way)
{
	set_environment("DAPL_NAME_PORT", "12288");

	const struct side *client = open_side();

	set_environment("DAPL_NAME_PORT", "");

	const struct side *server = open_listening_side();
	const struct name_ports *relay = take_ports(host_of(client), OTHER_BASE_PORT);
	const int onward = open_asking_socket(host_of(server));
	struct resolution *resolution = prepare_resolution(client, host_of(client), relay->name, TEST_TIMEOUT);
	struct name_datagram answer;
	union host asker;

	assert_ok(datx_name_publish(server->psp, relay->name, NULL));

	struct task *task = start_task(try_resolve, resolution);

	for (int answers = 0; answers < 2; answers++) {
		receive_datagram(relay->sockets[0], NULL);

		const struct name_datagram query = receive_datagram(relay->sockets[0], &asker);

		for (unsigned int choice = 0; choice < PORT_CHOICES; choice++)
			send_bytes(onward, &query, sizeof(query),
				   with_port(host_of(server), port_of(relay->name, BASE_PORT, choice)));
		answer = receive_datagram(onward, NULL);
	}
	send_bytes(relay->sockets[0], &answer, sizeof(answer), asker);
	assert_ok(finish_task(task));
	assert_leads_to(resolution, server);
}

static size_t count_udp_sockets(void)
{
	DIR *folder = opendir("/proc/self/fd");
	size_t count = 0;

	require(folder != NULL);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		int protocol = 0;

		getsockopt((int)strtol(entry->d_name, NULL, 10), SOL_SOCKET, SO_PROTOCOL, &protocol,
			   &(socklen_t){ sizeof(protocol) });
		count += protocol == IPPROTO_UDP;
	}
	closedir(folder);
	return count;
}

TEST(no_udp_port_is_open_until_a_name_is_published)
{
	const size_t before = count_udp_sockets();
	const struct side *side = open_listening_side();

	assert_int_equal(count_udp_sockets(), before);
	assert_ok(datx_name_publish(side->psp, unique_name(), &host_of(side)->any));
	assert_int_equal(count_udp_sockets(), before + 1);
	assert_ok(datx_name_withdraw(side->psp));
	assert_int_equal(count_udp_sockets(), before);
}
