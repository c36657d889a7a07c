/* The plain-valued fields of the attribute structures, for checks that must visit each. */
#ifndef TEST_CONFORMANCE_ATTRIBUTE_FIELDS_H
#define TEST_CONFORMANCE_ATTRIBUTE_FIELDS_H

#include "test/support/side.h"

void assert_attributes_written(const struct attributes *attributes);
/* Compares all but the address, and the named attributes by content. */
void assert_attributes_equal(const struct attributes *left, const struct attributes *right);

#endif
