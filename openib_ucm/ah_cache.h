/* An address handle for each peer port that messages have lately gone to. Messages wait while a peer is resolved. */
#pragma once

#include "dapl/util/tree.h"
#include "openib_common/handshake/path_config.h"
#include "openib_ucm/service.h"

struct ah_cache {
	struct path_config *path_config;
	struct service *service;
	struct tree by_peer;
	struct list resolving;
	struct list ready; /* the least recently used first */
	uint32_t ready_count;
	uint32_t waiting_count; /* of messages, in all entries */
};

void ah_cache_init(struct ah_cache *ah_cache, struct path_config *path_config, struct service *service);
/* Sends to the LID and GID of `peer`, and the service QP that the message names. The message may be lost. */
void ah_cache_send(struct ah_cache *ah_cache, const struct ib_address *peer, const struct message *message);
/* For a close: gives the messages that wait a short time to leave. */
void ah_cache_wait_all(struct ah_cache *ah_cache);
void ah_cache_destroy(struct ah_cache *ah_cache);
