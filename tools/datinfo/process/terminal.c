#include "tools/datinfo/process/terminal.h"

#include "dapl/util/clock.h"
#include "dapl/util/compiler.h"
#include "tools/datinfo/process/printable.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, with no cursor; and back. */
#define ENTER "\033[?1049h\033[?25l"
#define LEAVE "\033[?25h\033[?1049l"
#define CLEAR_ROW "\033[%u;1H\033[K"
#define CLEAR_FROM_ROW "\033[%u;1H\033[J"

static struct termios usual_modes;
static int signals;

static void enter(void)
{
	struct termios modes = usual_modes;

	modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	modes.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	fputs(ENTER, stdout);
}

static void leave(void)
{
	fputs(LEAVE, stdout);
	fflush(stdout);
	tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
}

void terminal_take(void)
{
	static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH };
	sigset_t set;

	if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &usual_modes) != 0)
		errx(EXIT_FAILURE, "--watch needs a terminal; a script can use --json or --metrics");
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&set, handled[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signals = signalfd(-1, &set, SFD_CLOEXEC);
	if (signals < 0)
		err(EXIT_FAILURE, "signalfd");
	atexit(leave);
	enter();
}

struct screen screen_begin(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return (struct screen){ .rows_left = size.ws_row ? size.ws_row : 24,
				.columns = size.ws_col ? size.ws_col : 80 };
}

void screen_line(struct screen *screen, const char *format, ...)
{
	char line[2048];
	va_list arguments;

	if (!screen->rows_left)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);

	screen->rows_left--;
	/* No character takes more columns than bytes. */
	printf(CLEAR_ROW "%.*s", ++screen->rows_used, whole_characters(line, screen->columns), line);
}

void screen_end(const struct screen *screen)
{
	if (screen->rows_left)
		printf(CLEAR_FROM_ROW, screen->rows_used + 1);
	fflush(stdout);
}

static enum terminal_event take_signal(void)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return TERMINAL_QUIT;
	if (info.ssi_signo == SIGTSTP) {
		leave();
		raise(SIGSTOP);
		enter();
	}
	return info.ssi_signo == SIGTSTP || info.ssi_signo == SIGWINCH ? TERMINAL_NEEDS_DRAWING : TERMINAL_QUIT;
}

enum terminal_event terminal_wait(uint64_t deadline)
{
	for (uint64_t now; (now = clock_now()) < deadline;) {
		struct pollfd inputs[] = { { signals, POLLIN, 0 }, { STDIN_FILENO, POLLIN, 0 } };
		const struct timespec timeout = clock_timespec(deadline - now);
		char key;

		ppoll(inputs, ARRAY_SIZE(inputs), &timeout, NULL);
		if (inputs[0].revents)
			return take_signal();
		if (inputs[1].revents && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q'))
			return TERMINAL_QUIT;
	}
	return TERMINAL_TIME_IS_UP;
}
