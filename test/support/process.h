/* What this process holds and prints, as the kernel sees it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* A thread stays in the count for a moment after it was joined: compare under assert_eventually. */
size_t count_threads(void);
size_t count_descriptors(void);
/* Those that exec would pass on. */
size_t count_inheritable_descriptors(void);
/* A size in /proc/self/status, such as VmSize. */
size_t process_kib(const char *field);
bool is_readable(int descriptor);

/* As gettid and mallinfo2's uordblks, which glibc 2.28 lacks. */
pid_t thread_id(void);
size_t heap_in_use(void);

/* Closes a descriptor when the test ends, and fails if it is none. */
int close_at_end(int descriptor);
/* An empty file with no name, closed when the test ends. */
int scratch_file(void);

/* Diverts standard output and error until end_capture, which returns what was printed. Assert only after that. */
struct capture *begin_capture(void);
const char *end_capture(struct capture *capture);
