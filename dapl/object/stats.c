#include "dapl/object/stats.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dapl/util/clock.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/log.h"
#include "dapl/util/memfd.h"

static void *map_chunk(struct stats *stats, size_t place)
{
	const bool is_in_file = stats->fd >= 0 && !(stats->header && stats->header->is_incomplete);
	void *chunk = is_in_file ? memfd_grow(stats->fd, place * STATS_CHUNK_SIZE, STATS_CHUNK_SIZE) : NULL;

	if (chunk)
		return chunk;
	if (stats->header)
		stats->header->is_incomplete = true;
	else
		close_on_fork_close(&stats->fd);
	return private_map_new(STATS_CHUNK_SIZE);
}

bool stats_open(struct stats *stats)
{
	*stats = (struct stats){ .fd = memfd_open(STATS_FILE_NAME) };
	stats->header = map_chunk(stats, 0);
	return stats->header != NULL;
}

void stats_close(struct stats *stats)
{
	for (size_t i = 0; i < stats->chunk_count; i++)
		memfd_unmap(stats->chunks[i], STATS_CHUNK_SIZE);
	memfd_unmap(stats->header, STATS_CHUNK_SIZE);
	close_on_fork_close(&stats->fd);
	free(stats->chunks);
	free(stats->spare);
}

static bool resize(struct stats_record ***array, size_t count)
{
	struct stats_record **resized = reallocarray(*array, count, sizeof(struct stats_record *));

	if (resized)
		*array = resized;
	return resized != NULL;
}

static bool add_chunk(struct stats *stats)
{
	const size_t count = stats->chunk_count + 1;
	const bool has_room = resize(&stats->chunks, count) && resize(&stats->spare, count * STATS_RECORDS_PER_CHUNK);
	struct stats_record *chunk = has_room ? map_chunk(stats, count) : NULL;

	if (!chunk)
		return false;
	stats->chunks[stats->chunk_count++] = chunk;
	for (size_t i = STATS_RECORDS_PER_CHUNK; i > 0; i--)
		stats->spare[stats->spare_count++] = &chunk[i - 1];
	return true;
}

struct stats_record *stats_add(struct stats *stats, enum record_kind kind)
{
	if (!stats->spare_count && !add_chunk(stats))
		return NULL;

	struct stats_record *record = stats->spare[--stats->spare_count];

	memset(record, 0, sizeof(*record));
	record->number = ++stats->last_numbers[kind];
	record->kind = kind;
	return record;
}

void stats_remove(struct stats *stats, struct stats_record *record)
{
	if (!record)
		return;
	record->kind = RECORD_FREE;
	stats->spare[stats->spare_count++] = record;
}

void stats_note(struct stats *stats, struct stats_notes *notes, const char *format, ...)
{
	struct stats_note note = { .time = clock_now() };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(note.text, sizeof(note.text), format, arguments);
	va_end(arguments);
	lock_acquire(&stats->notes_lock);
	/* A line that is repeated must not push out all the others. */
	if (notes->count && strcmp(notes->notes[(notes->count - 1) % STATS_NOTES].text, note.text) == 0)
		notes->count--;
	notes->notes[notes->count % STATS_NOTES] = note;
	notes->count++;
	lock_release(&stats->notes_lock);
}

static _Thread_local struct stats *followed;

static void note_logged_line(const char *line)
{
	stats_note(followed, &followed->header->errors, "%s", line);
}

void stats_follow_log(struct stats *stats)
{
	followed = stats;
	log_copy_errors_to(stats ? note_logged_line : NULL);
}
