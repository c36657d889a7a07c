/* The messages that set a connection up, on TCP and on the Unix socket alike. docs/soft-wire.md specifies them. */
#pragma once

#include "dapl/provider/adapter_info.h"
#include "dapl/provider/private_data.h"

enum {
	HELLO_SIZE = 32 + MAX_PRIVATE_DATA
};

enum hello_type {
	HELLO_REQUEST = 1,
	HELLO_ACCEPT,
	HELLO_REJECT, /* by the consumer */
	HELLO_REFUSE, /* by the provider */
	HELLO_CONFIRM,
	/* Only a listener sends these two, and only on the Unix socket. */
	HELLO_INVITE, /* its first word: it will share memory */
	HELLO_USE_TCP,
};

/* A request offers them, and an accept takes some. */
enum feature {
	SMALL_WINDOW_TO_ACCEPTOR = 0x1,
	SMALL_WINDOW_TO_REQUESTER = 0x2,
};

struct hello {
	enum hello_type type;
	uint32_t features;
	union address sender;	/* its adapter */
	uint16_t datagram_port; /* 0 unless it is a datagram endpoint */
	struct private_data data;
};

void hello_encode(const struct hello *hello, uint8_t bytes[HELLO_SIZE]);
/* Whether that many bytes could be the start of one. */
bool hello_may_begin(const uint8_t *bytes, size_t size);
/* False if they make no sense. The data points into them. */
bool hello_decode(struct hello *hello, const uint8_t bytes[HELLO_SIZE]);
