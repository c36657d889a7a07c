/* A test's other processes. One that is still there when the test ends is killed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <unistd.h>

/* A spawned child's end of its channel. */
#define PARENT_CHANNEL STDIN_FILENO

/* Set in the environment of a child that spawn_partner started. */
#define SECOND_PARTNER_VARIABLE "TEST_SECOND_PARTNER"

struct child {
	pid_t pid;
	int channel;
};

/* Whether each role gets a user namespace and a PID namespace of its own. */
extern bool roles_run_apart;

/* Sets that until the test ends. */
void run_roles_apart(void);

/* The child's standard output is discarded. */
struct child *spawn_program(char *const arguments[]);
/* Runs this program again, as the CHILD_ROLE of that name. */
struct child *spawn_role(const char *role);
/* Runs another role, whose channel leads to the first child in place of this process. */
struct child *spawn_partner(struct child *first, const char *role);
/* Runs two such roles to their clean ends. */
void run_partners(const char *first_role, const char *second_role);
/* A plain fork, with no channel. The child exits with 0 if the function, which must not assert, says true. */
struct child *fork_child(bool (*body)(void *argument), void *argument);
/* A copy of this process that has run no fork handler, and sleeps. */
struct child *clone_sleeping_child(void);

bool is_running(const struct child *child);
bool exits_cleanly(struct child *child);
void expect_clean_exit(struct child *child);
void kill_child(struct child *child);
/* As a debugger or a batch system would. It returns once every thread has stopped. */
void stop_child(const struct child *child);
void resume_child(const struct child *child);

void channel_send(int channel, const void *data, size_t size);
void channel_receive(int channel, void *data, size_t size);
/* The parent's ends of a role's await_partner and tell_partner. */
void tell_child(const struct child *child);
void await_child(const struct child *child);
/* Sleeps until the other end is closed. It asserts nothing. */
void channel_await_end(int channel);
