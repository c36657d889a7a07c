#include "dapl/util/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#pragma weak dapl_log_hook

static _Atomic uint32_t wanted_topics = LOG_USUAL_TOPICS;
static _Atomic uint32_t wanted_places = LOG_TO_STDERR;

static _Thread_local void (*copy_error)(const char *line);

void log_copy_errors_to(void (*copy)(const char *line))
{
	copy_error = copy;
}

void log_configure(uint32_t topics, uint32_t places)
{
	wanted_topics = topics;
	wanted_places = places;
}

__attribute__((format(printf, 3, 0))) static void write_line(enum log_topic topic, bool is_wanted, const char *format,
							     va_list arguments)
{
	const int saved_errno = errno;
	char text[1024];
	const bool is_copied = copy_error && (topic & LOG_USUAL_TOPICS);
	int cancel_state;

	if (!is_wanted && !is_copied && !dapl_log_hook)
		return;
	vsnprintf(text, sizeof(text), format, arguments);
	if (is_copied)
		copy_error(text);
	if (dapl_log_hook && dapl_log_hook(topic, text))
		is_wanted = false;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state); /* the caller may hold a lock */
	if (is_wanted && (wanted_places & LOG_TO_STDERR))
		fprintf(stderr, "dapl[%d]: %s\n", getpid(), text);
	if (is_wanted && (wanted_places & LOG_TO_SYSLOG))
		syslog(LOG_USER | LOG_WARNING, "dapl: %s", text);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
}

void log_message(enum log_topic topic, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(topic, wanted_topics & topic, format, arguments);
	va_end(arguments);
}

void log_first(atomic_bool *was_logged, enum log_topic topic, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(topic, wanted_topics & (atomic_exchange(was_logged, true) ? LOG_DEVICE : topic), format, arguments);
	va_end(arguments);
}

void listing_add(struct listing *listing, const char *format, ...)
{
	const size_t length = strlen(listing->text);
	char item[128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(item, sizeof(item), format, arguments);
	va_end(arguments);
	snprintf(listing->text + length, sizeof(listing->text) - length, "%s%s", length ? ", " : "", item);
}
