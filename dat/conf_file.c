#include "dat/conf_file.h"

#include "dat/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Any more, and the file is probably not a dat.conf at all. */
enum {
	MAX_REPORTS = 50
};

struct reading {
	struct conf_visitor visitor;
	const char *path;
	conf_consumer *consume;
	size_t problems;
};

static void pass_entry(struct conf_visitor *visitor, const struct conf_entry *entry)
{
	((struct reading *)visitor)->consume(entry);
}

static void log_problem(struct conf_visitor *visitor, size_t line_number, const char *message)
{
	struct reading *reading = (struct reading *)visitor;
	if (++reading->problems <= MAX_REPORTS)
		log_message(TOPIC_ERROR, "%s:%zu: %s", reading->path, line_number, message);
}

/* Stops just past the size limit. It does not ask for the size, so that the file may be a pipe. */
static int read_all(FILE *file, char **bytes, size_t *size)
{
	for (size_t capacity = BUFSIZ;; capacity *= 2) {
		if (capacity > CONF_MAX_FILE_SIZE)
			capacity = CONF_MAX_FILE_SIZE + 1;
		char *larger = realloc(*bytes, capacity);
		if (!larger)
			return ENOMEM;
		*bytes = larger;
		*size += fread(larger + *size, 1, capacity - *size, file);
		if (ferror(file))
			return errno;
		if (feof(file) || *size > CONF_MAX_FILE_SIZE)
			return 0;
	}
}

static int read_file(const char *path, conf_consumer *consume)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return errno;
	log_message(TOPIC_GENERAL, "reading %s", path);
	char *bytes = NULL;
	size_t size = 0;
	int error = read_all(file, &bytes, &size);
	fclose(file);

	struct reading reading = { .visitor = { pass_entry, log_problem }, .path = path, .consume = consume };
	if (!error)
		error = conf_parse(bytes, size, &reading.visitor);
	free(bytes);
	if (reading.problems > MAX_REPORTS)
		log_message(TOPIC_ERROR, "%s: %zu more problems", path, reading.problems - MAX_REPORTS);
	return error;
}

static void log_unreadable(const char *origin, const char *path, int error)
{
	if (error == EFBIG)
		log_message(TOPIC_ERROR, "cannot read %s%s: it is larger than %d MiB", origin, path,
			    CONF_MAX_FILE_SIZE >> 20);
	else if (error)
		log_message(TOPIC_ERROR, "cannot read %s%s: %s", origin, path, strerror(error));
}

void conf_file_read(const char *const usual_paths[], conf_consumer *consume)
{
	const char *override = secure_getenv("DAT_OVERRIDE");
	if (override && *override) {
		log_unreadable("DAT_OVERRIDE=", override, read_file(override, consume));
		return;
	}
	for (const char *const *path = usual_paths; *path; path++) {
		int error = read_file(*path, consume);
		if (error != ENOENT && error != ENOTDIR) {
			log_unreadable("", *path, error);
			return;
		}
	}
	log_message(TOPIC_ERROR, "no adapters are configured: create %s, or name a file in DAT_OVERRIDE",
		    usual_paths[0]);
}
