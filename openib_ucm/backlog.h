/* Messages that cannot leave yet, in order. It starts zeroed. */
#pragma once

#include "openib_common/handshake/message.h"
#include "openib_ucm/shared_ah.h"

struct late_message {
	struct late_message *next;
	struct shared_ah *ah; /* null if it is not yet known */
	struct message message;
};

struct backlog {
	struct late_message *oldest;
	struct late_message *newest;
	uint32_t count;
};

/* False if memory runs out. */
static inline bool backlog_add(struct backlog *backlog, struct shared_ah *ah, const struct message *message)
{
	struct late_message *late = malloc(sizeof(*late));

	if (!late)
		return false;
	*late = (struct late_message){ .ah = ah ? shared_ah_use(ah) : NULL, .message = *message };
	if (backlog->oldest)
		backlog->newest->next = late;
	else
		backlog->oldest = late;
	backlog->newest = late;
	backlog->count++;
	return true;
}

static inline void backlog_drop_oldest(struct backlog *backlog)
{
	struct late_message *late = backlog->oldest;

	backlog->oldest = late->next;
	backlog->count--;
	if (late->ah)
		shared_ah_release(late->ah);
	free(late);
}
