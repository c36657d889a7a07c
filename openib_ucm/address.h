/* A ucm adapter's address, as programs hold it and pass it round: a service QP, on a LID or a GID. */
#pragma once

#include "dapl/provider/adapter_info.h"
#include "openib_common/handshake/message.h"

union address ucm_address_encode(const struct ib_address *service, bool ethernet);
/* Decodes a whole address or, on RoCE, what is left after either of the ways in which programs cut it. */
DAT_RETURN ucm_address_decode(const DAT_SOCK_ADDR *address, bool ethernet, struct ib_address *service);
/* Such as "QP 17 at LID 5" or "QP 17 at GID ::ffff:192.0.2.1". */
void ucm_address_describe(const union address *address, char *text, size_t size);
