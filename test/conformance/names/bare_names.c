#include "test/conformance/names/bare_names.h"

#include "test/support/process.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>

_Static_assert(sizeof(struct name_datagram) == 100, "it has no padding");

uint16_t port_of(const char *name, uint16_t base, unsigned int choice)
{
	uint32_t hash = 0x811c9dc5;

	for (size_t i = 0; name[i]; i++)
		hash = (hash ^ (uint8_t)name[i]) * 0x01000193;
	return (uint16_t)(base + (hash + 509 * choice) % 4096);
}

union host with_port(const union host *host, uint16_t port)
{
	union host address = *host;

	address.v4.sin_port = htons(port); /* both families have it there */
	return address;
}

void give_port_back(struct name_ports *ports, unsigned int choice)
{
	if (ports->sockets[choice] >= 0)
		close(ports->sockets[choice]);
	ports->sockets[choice] = -1;
}

static bool give_ports_back(void *ports)
{
	for (unsigned int choice = 0; choice < PORT_CHOICES; choice++)
		give_port_back(ports, choice);
	return true;
}

static bool try_take_ports(struct name_ports *ports, const union host *host, uint16_t base)
{
	for (unsigned int choice = 0; choice < PORT_CHOICES; choice++) {
		const union host address = with_port(host, port_of(ports->name, base, choice));

		ports->sockets[choice] = socket(host->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
		if (bind(ports->sockets[choice], &address.any, sizeof(address)) != 0) {
			require(errno == EADDRINUSE);
			return false;
		}
	}
	return true;
}

struct name_ports *take_ports(const union host *host, uint16_t base)
{
	struct name_ports *ports = scratch(sizeof(*ports));

	memset(ports->sockets, -1, sizeof(ports->sockets));
	defer(RELEASE_MEMORY, give_ports_back, ports);
	do {
		give_ports_back(ports);
		ports->name = unique_name();
	} while (!try_take_ports(ports, host, base));
	return ports;
}

int open_asking_socket(const union host *host)
{
	return close_at_end(socket(host->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
}

uint8_t provider_number(const struct side *side)
{
	static const char *const names[] = { "cma", "scm", "ucm", "soft" };
	uint8_t index = 0;

	while (strcasecmp(names[index], provider_of(side)->name) != 0)
		require(++index < COUNT_OF(names));
	return index + 1;
}

struct name_datagram query_for(const struct side *asker, const char *name, uint8_t nonce)
{
	struct name_datagram query = {
		.mark = { 'D', 'A', 'P', 'L', 'N' }, .version = 1, .type = QUERY, .provider = provider_number(asker)
	};

	fill_pattern(query.nonce, sizeof(query.nonce), nonce);
	memcpy(query.name, name, strlen(name));
	return query;
}

struct name_datagram answer_to(struct name_datagram query, const struct side *server)
{
	const uint64_t qualifier = htobe64(server->qualifier);
	struct name_datagram answer = query;

	answer.type = ANSWER;
	answer.provider = provider_number(server);
	memcpy(answer.qualifier, &qualifier, sizeof(qualifier));
	memcpy(answer.address, address_of(server), sizeof(answer.address));
	answer.address[0] = 0;
	answer.address[1] = address_of(server)->sa_family == AF_INET ? 4 : 6;
	return answer;
}

void send_bytes(int socket, const void *bytes, size_t size, union host to)
{
	assert_int_equal(sendto(socket, bytes, size, 0, &to.any, sizeof(to)), size);
}

struct name_datagram receive_datagram(int socket, union host *sender)
{
	struct name_datagram datagram;
	union host from = { 0 };

	require(poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, TEST_TIMEOUT / MILLISECOND) == 1);
	assert_int_equal(
		recvfrom(socket, &datagram, sizeof(datagram), MSG_TRUNC, &from.any, &(socklen_t){ sizeof(from) }),
		sizeof(datagram));
	if (sender)
		*sender = from;
	return datagram;
}
