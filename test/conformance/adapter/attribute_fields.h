/* The plain-valued fields of the attribute structures, for checks that must visit each. */
#pragma once

#include "test/support/side.h"

void assert_attributes_written(const struct attributes *attributes);
/* Compares all but the address, and the named attributes by content. */
void assert_attributes_equal(const struct attributes *left, const struct attributes *right);
