#include "dat/util/log.h"

#include "dat/util/locks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

/* The bits of DAT_DBG_DEST. */
enum log_destination {
	TO_STDERR = 0x1,
	TO_SYSLOG = 0x2,
};

enum {
	MAX_MESSAGE_SIZE = 2048
};

static unsigned long topics = TOPIC_ERROR;
static unsigned long destinations = TO_STDERR;

static void write_line(enum log_topic topic, const char *message)
{
	if (destinations & TO_STDERR)
		fprintf(stderr, "libdat2: %s\n", message);
	if (destinations & TO_SYSLOG)
		syslog(topic == TOPIC_ERROR ? LOG_ERR : LOG_DEBUG, "libdat2: %s", message);
}

static unsigned long read_number(const char *variable, unsigned long usual)
{
	const char *text = secure_getenv(variable);
	if (!text || !*text)
		return usual;
	char *end;
	const unsigned long number = strtoul(text, &end, 0);
	if (end != text && !end[strspn(end, " \t\r")])
		return number;
	char message[MAX_MESSAGE_SIZE];
	snprintf(message, sizeof(message), "%s=%.64s is not a number; using %lu", variable, text, usual);
	if (topics & TOPIC_ERROR)
		write_line(TOPIC_ERROR, message);
	return usual;
}

static void read_settings(void)
{
	topics = read_number("DAT_DBG_TYPE", topics);
	destinations = read_number("DAT_DBG_DEST", destinations);
}

static void read_settings_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, read_settings);
}

unsigned long registry_setting(const char *variable, unsigned long usual)
{
	read_settings_once();
	return read_number(variable, usual);
}

void registry_log(enum log_topic topic, const char *format, ...)
{
	NO_CANCELLATION;
	read_settings_once();
	if (!(topics & topic))
		return;

	char message[MAX_MESSAGE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	write_line(topic, message);
}
