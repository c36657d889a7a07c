/* The datagrams and ports of docs/names.md, written apart from the library's own code. */
#pragma once

#include "test/support/name.h"

enum {
	BASE_PORT = 20480,
	PORT_CHOICES = 8,
	QUERY = 1,
	ANSWER = 2,
};

struct name_datagram {
	char mark[5];
	uint8_t version, type, provider;
	uint8_t nonce[8];
	char name[48];
	uint8_t qualifier[8];
	uint8_t address[28];
};

/* A name, and a socket on each of its ports. */
struct name_ports {
	char *name;
	int sockets[PORT_CHOICES];
};

uint16_t port_of(const char *name, uint16_t base, unsigned int choice);
/* Finds a new name whose ports are all free at that host, and takes them until the test ends. */
struct name_ports *take_ports(const union host *host, uint16_t base);
void give_port_back(struct name_ports *ports, unsigned int choice);
/* A socket for asking that host, closed when the test ends. */
int open_asking_socket(const union host *host);
union host with_port(const union host *host, uint16_t port);

uint8_t provider_number(const struct side *side);
struct name_datagram query_for(const struct side *asker, const char *name, uint8_t nonce);
struct name_datagram answer_to(struct name_datagram query, const struct side *server);

void send_bytes(int socket, const void *bytes, size_t size, union host to);
/* The next datagram must come, and have the right size. The sender is stored unless that is null. */
struct name_datagram receive_datagram(int socket, union host *sender);
