/* Any bytes as a dat.conf. */
#include "dat/conf/parser.h"
#include "test/fuzz/fuzz.h"

#include <string.h>

struct inspector {
	struct conf_visitor visitor;
	size_t line_number;
};

static void reach_line(struct conf_visitor *visitor, size_t line_number)
{
	struct inspector *inspector = (struct inspector *)visitor;

	insist(line_number >= 1 && line_number >= inspector->line_number);
	inspector->line_number = line_number;
}

static void inspect_entry(struct conf_visitor *visitor, const struct conf_entry *entry)
{
	reach_line(visitor, entry->line_number);
	insist(memchr(entry->key.ia_name, '\0', sizeof(entry->key.ia_name)));
	insist(!strpbrk(entry->key.ia_name, "\r\n") && !strpbrk(entry->library, "\r\n"));
	insist(!strpbrk(entry->parameters, "\r\n\t") && entry->parameters[0] != ' ');
}

static void inspect_problem(struct conf_visitor *visitor, size_t line_number, const char *message)
{
	reach_line(visitor, line_number);
	insist(message[0] && !strpbrk(message, "\r\n"));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct inspector inspector = { { inspect_entry, inspect_problem }, 0 };
	const int error = conf_parse((const char *)bytes, size, &inspector.visitor);

	insist(error == 0 || inspector.line_number == 0);
	return 0;
}
