/* The whole terminal, borrowed for `--watch`. */
#pragma once

#include <stdint.h>

/* It is given back at exit, and while the program is suspended. */
void terminal_take(void);

struct screen {
	unsigned int rows_left;
	unsigned int columns;
	unsigned int rows_used;
};

struct screen screen_begin(void);
/* Cuts the line to the width, and drops it if the screen is full. */
__attribute__((format(printf, 2, 3))) void screen_line(struct screen *screen, const char *format, ...);
void screen_end(const struct screen *screen);

enum terminal_event {
	TERMINAL_TIME_IS_UP,
	TERMINAL_NEEDS_DRAWING,
	TERMINAL_QUIT,
};

/* The deadline is on clock_now's clock. */
enum terminal_event terminal_wait(uint64_t deadline);
