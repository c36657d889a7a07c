/* What the client and the server share. They are DAT 1.2 source, in the part of C89 that is also C++. */
#ifndef COMMON_H
#define COMMON_H

#include <dat/udat.h>
#include <stdlib.h>

#define TEST_TIMEOUT 30000000
#define FOUR_GIB ((DAT_VLEN)1 << 32)
#define GREETING "sent in two segments"
#define WRITTEN "written by RDMA"

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)
#define EXPECT(call, status) expect(call, status, #call, __FILE__, __LINE__)
#define OK(call) EXPECT(call, DAT_SUCCESS)
#define BAD_ARGUMENT(place) (DAT_CLASS_ERROR | DAT_INVALID_PARAMETER | (DAT_RETURN)DAT_INVALID_ARG##place)

struct side {
	DAT_IA_HANDLE ia;
	DAT_PZ_HANDLE pz;
	DAT_EVD_HANDLE connections, receives, requests;
	DAT_LMR_HANDLE lmr;
	DAT_LMR_CONTEXT key;
	struct {
		char message[64];
		char data[64];
		DAT_RMR_TRIPLET window; /* It travels as bytes. */
	} memory;
};

static __inline__ void require(int holds, const char *what, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s\n", file, line, what);
	exit(1);
}

static __inline__ void expect(DAT_RETURN found, DAT_RETURN wanted, const char *what, const char *file, int line)
{
	if (found != wanted)
		fprintf(stderr, "got %#x, not %#x\n", found, wanted);
	require(found == wanted, what, file, line);
}

void open_side(struct side *side, char *name);
void close_side(struct side *side);
DAT_EP_ATTR endpoint_attributes(void);
DAT_LMR_TRIPLET segment(const struct side *side, const void *start, DAT_VLEN length);
DAT_DTO_COOKIE cookie(DAT_UINT64 number);
DAT_EVENT await_event(DAT_EVD_HANDLE evd, DAT_EVENT_NUMBER number);
void await_transfer(DAT_EVD_HANDLE evd, DAT_UINT64 number, DAT_VLEN length);

/* local.c: the differences that need no peer */
void check_locally(struct side *side, const char *name);

#endif
