#include "test/providers/loss/partner.h"
#include "test/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc < 4 || (strcmp(argv[1], "call") != 0 && strcmp(argv[1], "answer") != 0)) {
		fprintf(stderr, "usage: %s call|answer ANSWERING-ADDRESS PROVIDER [TEST-PATTERN]\n", argv[0]);
		return EXIT_FAILURE;
	}
	if (!meet_partner(strcmp(argv[1], "answer") == 0, argv[2])) {
		fprintf(stderr, "%s: met no partner at %s\n", argv[0], argv[2]);
		return EXIT_FAILURE;
	}
	argv[2] = argv[0];
	return run_suite(argc - 2, argv + 2);
}
