/* SPDX-License-Identifier: MIT */
#include "capture/command.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/macros.h"

static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

static _Atomic pid_t forward_to;
static atomic_bool interrupted, got_sigusr2, keeps_sigusr2;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	/* The terminal signals the command itself, except for a hangup to a session's leader. */
	bool from_terminal =
		info->si_code == SI_KERNEL && !(signal == SIGHUP && getsid(0) == getpid());
	int saved_errno = errno;
	pid_t pid = forward_to;

	(void)context;
	if (signal == SIGUSR2 && keeps_sigusr2)
		got_sigusr2 = true;
	else if (pid && !from_terminal && info->si_pid != pid)
		kill(pid, signal);
	if (signal != SIGUSR1 && signal != SIGUSR2)
		interrupted = true;
	errno = saved_errno;
}

/* It only has to cut the collector's sleep short. */
static void on_child(int signal)
{
	(void)signal;
}

static void take_over_signals(void)
{
	struct sigaction forward = { .sa_sigaction = on_signal,
				     .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction wake = { .sa_handler = on_child, .sa_flags = SA_RESTART | SA_NOCLDSTOP };

	for (size_t i = 0; i < ARRAY_SIZE(forwarded); i++)
		sigaction(forwarded[i], &forward, NULL);
	sigaction(SIGCHLD, &wake, NULL);
	/* A write that fails must not end us while the command runs. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static _Noreturn void run_child(int channel, const struct command_setup *setup)
{
	int error;
	char go;

	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
		_exit(0);
	if (setup->stdout_fd >= 0)
		dup2(setup->stdout_fd, STDOUT_FILENO);
	setup->prepare(setup->context);
	execvp(setup->argv[0], setup->argv);
	error = errno;
	(void)!write(channel, &error, sizeof(error));
	_exit(0);
}

int command_fork(struct command *command, const struct command_setup *setup)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	/* Before we change any signal's handling, so that the command starts with what we had. */
	command->pid = fork();
	if (command->pid == 0) {
		close(ends[0]);
		run_child(ends[1], setup);
	}

	int error = errno;

	close(ends[1]);
	if (command->pid < 0) {
		close(ends[0]);
		return -error;
	}
	command->channel = ends[0];
	forward_to = command->pid;
	keeps_sigusr2 = setup->keep_sigusr2;
	take_over_signals();
	return 0;
}

int command_release(struct command *command)
{
	int error = 0;

	/* A successful exec closes the other end, and leaves error alone. */
	if (write(command->channel, "", 1) == 1)
		(void)!read(command->channel, &error, sizeof(error));
	if (error)
		command_abandon(command);
	else
		close(command->channel);
	command->channel = -1;
	return -error;
}

void command_abandon(struct command *command)
{
	if (command->channel < 0)
		return;
	command_stop_forwarding();
	close(command->channel);
	command->channel = -1;
	waitpid(command->pid, NULL, 0);
}

void command_stop_forwarding(void)
{
	forward_to = 0;
}

bool command_take_interruption(void)
{
	return atomic_exchange(&interrupted, false);
}

bool command_take_sigusr2(void)
{
	return atomic_exchange(&got_sigusr2, false);
}
