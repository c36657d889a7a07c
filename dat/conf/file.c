#include "dat/conf/file.h"

#include "dat/util/log.h"

#include <dat2/dat_registry.h>

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The installation's dat.conf, wherever its prefix is now. If that is unknown it is empty, which names no file. */
static char path_in_prefix[PATH_MAX];

const char *const conf_usual_paths[] = { path_in_prefix, (SYSCONFDIR "/dat.conf"), "/etc/dat.conf",
					 "/etc/rdma/dat.conf", NULL };

/*
 * The prefix is found from the registry's own file. This runs at load time, before the program can change its
 * directory, and because dladdr takes the loader's lock, which must not be taken under ours.
 */
__attribute__((constructor)) static void find_prefix(void)
{
	static const char libdir[] = "/" LIBDIR_IN_PREFIX;
	char file[PATH_MAX];
	Dl_info registry;
	if (!*LIBDIR_IN_PREFIX || !*SYSCONFDIR_IN_PREFIX || !dladdr((const void *)dats_get_ia_handle, &registry) ||
	    !realpath(registry.dli_fname, file))
		return;

	/* A library that was copied out alone has no prefix, and the folders around it may be anybody's. */
	const char *folder = dirname(file);
	const int prefix_length = (int)strlen(folder) - (int)strlen(libdir);
	if (prefix_length < 0 || strcmp(folder + prefix_length, libdir) != 0)
		return;
	if (snprintf(path_in_prefix, PATH_MAX, "%.*s/%s/dat.conf", prefix_length, folder, SYSCONFDIR_IN_PREFIX) >=
	    PATH_MAX)
		*path_in_prefix = '\0';
}

/* A file with more problems than this is probably no dat.conf, so the rest are only counted. */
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
		registry_log(TOPIC_ERROR, "%s:%zu: %s", reading->path, line_number, message);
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

int conf_file_visit(const char *path, struct conf_visitor *visitor)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return errno;
	char *bytes = NULL;
	size_t size = 0;
	int error = read_all(file, &bytes, &size);
	fclose(file);
	if (!error)
		error = conf_parse(bytes, size, visitor);
	free(bytes);
	return error;
}

const char *conf_file_strerror(int error)
{
	_Static_assert(CONF_MAX_FILE_SIZE == 16 << 20, "the message gives the limit");
	return error == EFBIG ? "it is larger than 16 MiB" : strerror(error);
}

const char *conf_file_override(void)
{
	const char *path = secure_getenv("DAT_OVERRIDE");
	return path && *path ? path : NULL;
}

const char *conf_file_choose(const char *const usual_paths[])
{
	const char *override = conf_file_override();
	if (override)
		return override;
	/*
	 * A file that we may not look at still counts as chosen, or a permission error would change the adapters
	 * offered.
	 */
	for (const char *const *path = usual_paths; *path; path++) {
		struct stat status;
		if (stat(*path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR))
			return *path;
	}
	return NULL;
}

enum conf_result conf_file_read(const char *const usual_paths[], conf_consumer *consume)
{
	const char *path = conf_file_choose(usual_paths);
	if (!path)
		return CONF_ABSENT;
	registry_log(TOPIC_GENERAL, "reading %s", path);
	struct reading reading = { .visitor = { pass_entry, log_problem }, .path = path, .consume = consume };
	int error = conf_file_visit(path, &reading.visitor);
	if (error)
		registry_log(TOPIC_ERROR, "cannot read %s%s: %s", conf_file_override() ? "DAT_OVERRIDE=" : "", path,
			     conf_file_strerror(error));
	if (reading.problems > MAX_REPORTS)
		registry_log(TOPIC_ERROR, "%s: %zu more problems", path, reading.problems - MAX_REPORTS);
	return error == EMFILE || error == ENFILE || error == ENOMEM ? CONF_TRY_AGAIN : CONF_SETTLED;
}
