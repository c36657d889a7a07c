/*
 * MPI's matching: the receives that wait for a message, and the messages that wait for a receive. Exact tags are
 * hashed, and sequence numbers order the hashed receives against those with wildcards.
 */
#pragma once

#include <dat2/udat.h>

#include "dapl/object/stats_layout.h"
#include "dapl/tag/table.h"
#include "dapl/tag/wire.h"

struct tag_ep;

struct pattern {
	struct tag_ep *source; /* null for any */
	uint64_t tag;
	uint64_t ignore;
};

struct receive {
	struct table_link link; /* in the table, or by its circle on the list of wildcards */
	struct list order;	/* among all that are unmatched, or the spare ones */
	uint64_t sequence;
	struct pattern pattern;
	DAT_DTO_COOKIE cookie;
	DAT_LMR_HANDLE lmr;
	DAT_LMR_TRIPLET buffer;
};

struct message {
	struct table_link link; /* by its tag, or once it is claimed by its claim */
	struct list order;	/* among all that are held and not claimed */
	struct list of_source;	/* on one of its endpoint's lists */
	uint64_t sequence;	/* which is also its claim */
	struct tag_ep *source;
	struct tag_header header;
	struct receive *receive; /* into which it is being read */
	uint8_t payload[];
};

struct matcher {
	uint64_t last_sequence;
	struct list receives;
	struct table exact;	/* by source and tag */
	uint32_t exact_sourced; /* how many of those name a source */
	struct list wildcards;
	struct list messages;
	struct table held;
	struct table claimed;
	struct tagq_stats *stats;
};

/* The matcher must be all zero. Destroy it after a failure too. */
bool matcher_init(struct matcher *matcher, uint32_t max_receives, struct tagq_stats *stats);
void matcher_destroy(struct matcher *matcher);

void matcher_add_receive(struct matcher *matcher, struct receive *receive);
void matcher_remove_receive(struct matcher *matcher, struct receive *receive);
/* The oldest receive that a message fits, or null. */
struct receive *matcher_find_receive(const struct matcher *matcher, const struct tag_ep *source, uint64_t tag);

void matcher_add_message(struct matcher *matcher, struct message *message);
void matcher_remove_message(struct matcher *matcher, struct message *message);
/* The earliest message that fits and is not claimed, or null. */
struct message *matcher_find_message(const struct matcher *matcher, const struct pattern *pattern);
void matcher_claim(struct matcher *matcher, struct message *message);
struct message *matcher_find_claimed(const struct matcher *matcher, uint64_t claim);
