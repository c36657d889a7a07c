/* What the tools share for writing JSON. */
#pragma once

/* Writes the text to standard output as a JSON string, or `null` for a null pointer. */
void json_print_string(const char *text);
