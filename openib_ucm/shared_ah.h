/* An address handle that lasts as long as its entry in the cache, or any message that is still to leave by it. */
#pragma once

#include <infiniband/verbs.h>
#include <stdlib.h>

struct shared_ah {
	struct ibv_ah *verbs;
	uint32_t users;
};

/* The caller is its one user. On failure errno is set. */
static inline struct shared_ah *shared_ah_new(struct ibv_pd *pd, struct ibv_ah_attr *path)
{
	struct shared_ah *ah = malloc(sizeof(*ah));

	if (!ah)
		return NULL;
	*ah = (struct shared_ah){ .verbs = ibv_create_ah(pd, path), .users = 1 };
	if (ah->verbs)
		return ah;
	free(ah);
	return NULL;
}

static inline struct shared_ah *shared_ah_use(struct shared_ah *ah)
{
	ah->users++;
	return ah;
}

static inline void shared_ah_release(struct shared_ah *ah)
{
	if (--ah->users)
		return;
	ibv_destroy_ah(ah->verbs);
	free(ah);
}
