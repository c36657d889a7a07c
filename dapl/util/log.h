/* Diagnostics. The bits are those of DAPL_DBG_TYPE and DAPL_DBG_DEST. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum log_topic {
	/* These two topics are on by default, and are only for what a return code cannot tell. */
	LOG_ERRORS = 0x1,
	LOG_WARNINGS = 0x2,
	LOG_USUAL_TOPICS = LOG_ERRORS | LOG_WARNINGS,

	LOG_CONNECTIONS = 0x8,
	LOG_DEVICE = 0x20,
	LOG_FAILED_OPERATIONS = 0x80,
};

enum log_place {
	LOG_TO_STDERR = 0x1,
	LOG_TO_SYSLOG = 0x2,
};

void log_configure(uint32_t topics, uint32_t places);
/* Writes one line. It leaves errno alone, and %m works. */
__attribute__((format(printf, 2, 3))) void log_message(enum log_topic topic, const char *format, ...);
/* As log_message, and sets the flag. If the flag was set already, only LOG_DEVICE shows the line. */
__attribute__((format(printf, 3, 4))) void log_first(atomic_bool *was_logged, enum log_topic topic, const char *format,
						     ...);
/* As log_first, with one flag for this place in the code. */
#define log_once(...)                                                                                                  \
	do {                                                                                                           \
		static atomic_bool was_logged;                                                                         \
		log_first(&was_logged, __VA_ARGS__);                                                                   \
	} while (0)

/*
 * datinfo defines and exports this, to learn why each entry fails. It is given every line, whether wanted or repeated,
 * on the thread that logs it. It returns true to keep the line from being written.
 */
bool dapl_log_hook(enum log_topic topic, const char *line);

/* From now on `copy`, unless it is null, gets each error and warning of this thread, whether it is written or not. */
void log_copy_errors_to(void (*copy)(const char *line));

/* Items for one message, parted by commas, and cut off if there are too many. All zero is empty. */
struct listing {
	char text[768];
};

__attribute__((format(printf, 2, 3))) void listing_add(struct listing *listing, const char *format, ...);
