/* What DAT promises, checked on any provider through the public API alone. Each file here is one group of tests. */
#include "test/support/suite.h"

int main(int argc, char **argv)
{
	return run_suite(argc, argv);
}
