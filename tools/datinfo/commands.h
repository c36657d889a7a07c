/* What datinfo can be asked. Each prints its answer, and returns whether what was asked for is usable. */
#pragma once

#include "tools/datinfo/catalogue.h"
#include "tools/datinfo/report.h"

struct request {
	struct catalogue catalogue;
	struct rdma_ports ports;
	bool discovers;	  /* The catalogue has the entries of those ports. */
	bool is_override; /* The file is DAT_OVERRIDE's. */
	struct report report;
};

bool show_all(struct request *request);
bool show_one(struct request *request, const char *name);
bool check(struct request *request);
bool generate(struct request *request);

/* The start of an answer: the file and the registry in use, and the locked-memory limit. */
void report_setup(struct request *request);
/* Lines that were skipped, and the like. In text they go to standard error. */
void report_problems(struct request *request);
