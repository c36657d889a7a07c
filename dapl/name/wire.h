/* The datagram that asks for a name or answers, and the ports that it goes to. docs/names.md has the bytes. */
#pragma once

#include <dat2/datx.h>

#include "dapl/provider/adapter_info.h"

enum {
	NAME_MESSAGE_SIZE = 100,
	NAME_PORT_CHOICES = 8,
	NAME_PORT_SPAN = 4096,
};

/* Padded with zeros. */
struct name {
	char text[DATX_MAX_NAME_LENGTH + 1];
};

/* What a name stands for. */
struct name_target {
	enum provider_kind kind;
	DAT_CONN_QUAL qualifier;
	union address address;
};

struct name_message {
	bool is_answer;
	uint64_t nonce; /* the query's random number */
	struct name name;
	struct name_target target; /* a query has only its sender's kind */
};

/* False if the text is empty or too long. */
bool name_from_text(const char *text, struct name *name);
bool name_equals(const struct name *one, const struct name *other);
/* The choice is below NAME_PORT_CHOICES. */
uint16_t name_port(const struct name *name, uint16_t base_port, uint32_t choice);

void name_message_encode(const struct name_message *message, uint8_t bytes[NAME_MESSAGE_SIZE]);
/* False for anything that name_message_encode could not have written. */
bool name_message_decode(struct name_message *message, const uint8_t *bytes, size_t size);
