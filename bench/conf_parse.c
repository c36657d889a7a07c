/* Whether the time to read dat.conf grows with its size and no faster. */
#include "bench/measure.h"
#include "dat/conf/parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	FEW = 10000,
	MANY = 10 * FEW,
	ROUNDS = 10,
	/* Linear time gives 10, and quadratic time 100. */
	TARGET_RATIO = 40,
};

/* It ends in a bare carriage return, so that a search for a line feed would read the rest of the file each time. */
static const char line[] = "a u2.0 nonthreadsafe default lib.so dapl.2.0 \"ib0 0\" \"\"\r";

struct file {
	struct conf_visitor visitor;
	const char *text;
	size_t lines, entries;
};

static void on_entry(struct conf_visitor *visitor, const struct conf_entry *entry)
{
	(void)entry;
	((struct file *)visitor)->entries++;
}

static void on_problem(struct conf_visitor *visitor, size_t line_number, const char *message)
{
	(void)visitor;
	(void)line_number;
	require(false, message);
}

static void parse(void *argument)
{
	struct file *file = argument;

	file->entries = 0;
	require(conf_parse(file->text, file->lines * strlen(line), &file->visitor) == 0, "conf_parse");
	require(file->entries == file->lines, "reading every entry");
}

static double time_to_parse(size_t lines)
{
	static char text[MANY * sizeof(line)];
	struct file file = { { on_entry, on_problem }, text, lines, 0 };

	for (size_t i = 0; i < lines; i++)
		memcpy(text + i * strlen(line), line, sizeof(line));

	const double microseconds = time_rounds(ROUNDS, parse, &file);

	printf("%6zu entries: %8.0f us\n", lines, microseconds);
	return microseconds;
}

int main(void)
{
	const double few = time_to_parse(FEW);
	const double ratio = time_to_parse(MANY) / few;

	printf("ratio: %.1f, and the target is at most %d\n", ratio, TARGET_RATIO);
	return ratio <= TARGET_RATIO ? EXIT_SUCCESS : EXIT_FAILURE;
}
