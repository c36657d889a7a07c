#include "dapl/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

static _Atomic uint32_t wanted_topics = LOG_USUAL_TOPICS;
static _Atomic uint32_t wanted_places = LOG_TO_STDERR;

void log_configure(uint32_t topics, uint32_t places)
{
	wanted_topics = topics;
	wanted_places = places;
}

void log_message(enum log_topic topic, const char *format, ...)
{
	const int saved_errno = errno;
	char text[1024];
	va_list arguments;
	int cancel_state;

	if (!(wanted_topics & topic))
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state); /* the caller may hold a lock */
	if (wanted_places & LOG_TO_STDERR)
		fprintf(stderr, "dapl[%d]: %s\n", getpid(), text);
	if (wanted_places & LOG_TO_SYSLOG)
		syslog(LOG_USER | LOG_WARNING, "dapl: %s", text);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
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
