#include "tools/datinfo/entry.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

char *text(const char *format, ...)
{
	char *result;
	va_list arguments;
	va_start(arguments, format);
	int length = vasprintf(&result, format, arguments);
	va_end(arguments);
	if (length < 0)
		errx(EXIT_FAILURE, "out of memory");
	return result;
}

void *resize(void *array, size_t count, size_t item_size)
{
	void *resized = reallocarray(array, count, item_size);
	if (!resized)
		errx(EXIT_FAILURE, "out of memory");
	return resized;
}

struct entry entry_from(const struct conf_entry *line)
{
	struct entry entry = { .line = *line, .provider = provider_of_library(line->library) };
	entry.line.library = text("%s", line->library);
	entry.line.parameters = text("%s", line->parameters);
	return entry;
}

void entry_free(struct entry *entry)
{
	free((char *)entry->line.library);
	free((char *)entry->line.parameters);
	free(entry->library_path);
	free(entry->device);
	free(entry->address);
	free(entry->problem);
	free(entry->remedy);
}

void entry_set_cause(struct entry *entry, enum cause cause, char *problem, char *remedy)
{
	entry->cause = cause;
	entry->problem = problem;
	entry->remedy = remedy;
}

bool entry_is_mcm(const struct entry *entry)
{
	return strcmp(entry->line.library, "libdaplomcm.so.2") == 0;
}

const char *entry_provider_name(const struct entry *entry)
{
	if (entry->provider != PROVIDER_OTHER)
		return known_providers[entry->provider].name;
	return *entry->line.library ? basename(entry->line.library) : NULL;
}

const char *entry_link_name(const struct entry *entry)
{
	static const char *const names[] = {
		[LINK_OTHER] = "other",
		[LINK_INFINIBAND] = "InfiniBand",
		[LINK_ROCE] = "RoCE",
		[LINK_IWARP] = "iWARP",
	};
	if (entry->provider == PROVIDER_SOFT)
		return "shm,tcp";
	return entry->port ? names[entry->port->link] : NULL;
}

const char *entry_state_name(const struct entry *entry)
{
	if (entry->port)
		return entry->port->state;
	if (entry->cause == CAUSE_PORT_DOWN)
		return "DOWN";
	return entry->cause == CAUSE_NONE ? "ACTIVE" : NULL;
}

const char *cause_name(enum cause cause)
{
	static const char *const names[] = {
		[CAUSE_NONE] = "ok",
		[CAUSE_UNKNOWN_NAME] = "unknown-name",
		[CAUSE_NOT_OFFERED] = "not-offered",
		[CAUSE_API_VERSION] = "api-version",
		[CAUSE_THREAD_SAFETY] = "thread-safety",
		[CAUSE_DUPLICATE] = "duplicate",
		[CAUSE_LIBRARY_MISSING] = "library-missing",
		[CAUSE_LIBRARY_UNUSABLE] = "library-unusable",
		[CAUSE_NO_DEVICE] = "no-device",
		[CAUSE_NO_PORT] = "no-port",
		[CAUSE_NO_INTERFACE] = "no-interface",
		[CAUSE_NO_RDMA] = "no-rdma",
		[CAUSE_WRONG_FABRIC] = "wrong-fabric",
		[CAUSE_PORT_DOWN] = "port-down",
		[CAUSE_NO_ADDRESS] = "no-address",
		[CAUSE_NO_DEVICE_FILE] = "no-device-file",
		[CAUSE_NO_PERMISSION] = "no-permission",
		[CAUSE_LOCKED_MEMORY] = "locked-memory",
		[CAUSE_NO_ENDPOINT] = "no-endpoint",
		[CAUSE_OTHER] = "other",
	};
	return names[cause];
}

static void write_quoted(FILE *file, const char *field)
{
	fputc('"', file);
	for (; *field; field++) {
		if (*field == '"' || *field == '\\')
			fputc('\\', file);
		fputc(*field, file);
	}
	fputc('"', file);
}

static void write_word(FILE *file, const char *field)
{
	bool is_plain = *field && *field != '#';
	for (const char *at = field; *at; at++)
		is_plain &= *at > ' ' && *at <= '~' && *at != '"';
	if (is_plain)
		fputs(field, file);
	else
		write_quoted(file, field);
}

void entry_write(FILE *file, const struct conf_entry *line)
{
	write_word(file, line->key.ia_name);
	fprintf(file, " %c%u.%u %sthreadsafe %sdefault ", line->is_kernel ? 'k' : 'u', line->key.dapl_version_major,
		line->key.dapl_version_minor, line->key.is_thread_safe ? "" : "non", line->is_default ? "" : "non");
	write_word(file, line->library);
	fputs(" dapl.2.0 ", file);
	write_quoted(file, line->parameters);
	fprintf(file, " \"%s\"", line->is_fallback ? CONF_FALLBACK : "");
}
