/* The writer's side of an adapter's statistics. Unless a comment says otherwise, these need the adapter's mutex. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "dapl/object/stats_layout.h"
#include "dapl/util/lock.h"

struct stats {
	struct stats_header *header;
	int fd; /* -1 where there is no memfd. The statistics are then kept for the DAT counters alone. */
	struct stats_record **chunks;
	size_t chunk_count;
	struct stats_record **spare; /* a stack with room for every record */
	size_t spare_count;
	uint32_t last_numbers[RECORD_KINDS];
	struct lock notes_lock; /* the last in the order of locks */
};

/* False if memory runs out. Close it then too. */
bool stats_open(struct stats *stats);
void stats_close(struct stats *stats);

/* A record that is zero but for its kind and number. Null if memory runs out. */
struct stats_record *stats_add(struct stats *stats, enum record_kind kind);
/* Does nothing to null. */
void stats_remove(struct stats *stats, struct stats_record *record);

/* Adds a line to the header's errors or endings. It needs no lock. */
__attribute__((format(printf, 3, 4))) void stats_note(struct stats *stats, struct stats_notes *notes,
						      const char *format, ...);
/* From now on the errors and warnings that this thread logs are noted there too; with null, nowhere. */
void stats_follow_log(struct stats *stats);
