/* SPDX-License-Identifier: MIT */
#include "capture/preload/self.h"

#include <errno.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "abi/rocm.h"
#include "capture/preload/peek.h"
#include "capture/preload/real.h"
#include "capture/preload/send.h"

enum attachment {
	UNTRIED,
	ATTACHING,
	SETTLED
};

static _Atomic enum attachment attachment;
static struct session *_Atomic session;
static struct process_state *process;

static THREAD_LOCAL struct {
	uint32_t pid; /* when tid was read */
	uint32_t tid;
} thread;

static bool in_foreign_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != session->pid_namespace;
}

static void announce(enum kfdt_start how, char **argv)
{
	struct caller caller;

	process->foreign = in_foreign_pid_namespace();
	process->pid = getpid();
	caller = self();
	send_list(&caller,
		  (struct kfdt_note){
			  .head.type = KFDT_PROCESS_START, .value = getppid(), .detail = how },
		  argv, NULL);
}

void self_after_fork(void)
{
	int saved_errno = errno;

	/* An earlier fork handler may have reached a hook. */
	if (process->pid != (uint32_t)getpid()) {
		memset(process, 0, sizeof(*process));
		peek_after_fork();
		announce(KFDT_START_FORK, NULL);
	}
	errno = saved_errno;
}

static struct session *map_session(void)
{
	const char *id = getenv(SESSION_VARIABLE);
	struct shmid_ds status;
	struct session *found;
	int segment = id ? (int)strtol(id, NULL, 10) : -1;

	if (shmctl(segment, IPC_STAT, &status) < 0 || status.shm_segsz != sizeof(*found))
		return NULL;
	found = shmat(segment, NULL, 0);
	if (found == (void *)-1)
		return NULL;
	process = real()->mmap(NULL, sizeof(*process), PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (found->magic != SESSION_MAGIC || process == MAP_FAILED) {
		shmdt(found);
		return NULL;
	}
	madvise(process, sizeof(*process), MADV_WIPEONFORK);
	/* Other processes' calls have no place in this one's core file. */
	madvise(found, sizeof(*found), MADV_DONTDUMP);
	return found;
}

/* glibc puts argc and argv where the main thread's stack ends. */
static char **program_arguments(void)
{
	return (char **)__libc_stack_end + 1;
}

static void attach(void)
{
	enum attachment untried = UNTRIED;
	int saved_errno = errno;

	if (!environ || !atomic_compare_exchange_strong(&attachment, &untried, ATTACHING))
		return;
	session = map_session();
	if (session)
		announce(KFDT_START_EXEC, program_arguments());
	attachment = SETTLED;
	errno = saved_errno;
}

struct caller self_if_attached(void)
{
	struct session *attached = atomic_load_explicit(&session, memory_order_acquire);
	uint32_t pid;

	if (!attached)
		return (struct caller){ 0 };
	if (!atomic_load_explicit(&process->pid, memory_order_relaxed))
		self_after_fork();
	pid = atomic_load_explicit(&process->pid, memory_order_relaxed);
	if (thread.pid != pid) {
		thread.tid = gettid();
		/* A vfork child must not leave its id in its parent's thread. */
		thread.pid = pid == (uint32_t)getpid() ? pid : 0;
	}
	return (struct caller){ attached, process, pid, thread.tid };
}

struct caller self(void)
{
	if (atomic_load_explicit(&attachment, memory_order_relaxed) == UNTRIED)
		attach();
	return self_if_attached();
}

struct caller self_checked(void)
{
	struct caller caller = self();

	if (caller.session && caller.pid != (uint32_t)getpid())
		caller.pid = caller.tid = getpid();
	return caller;
}

static bool is_reported(const char *entry)
{
	/* The second is for a virtual GPU that starts inside the recording, unseen by the
	 * collector. */
	return rocm_owns_variable(entry) ||
	       strncmp(entry, VIRTUAL_GPU_VARIABLE "=", sizeof(VIRTUAL_GPU_VARIABLE)) == 0;
}

void self_be_inspected(const struct caller *caller)
{
	send_list(caller, (struct kfdt_note){ .head.type = SESSION_INSPECT }, environ, is_reported);
}
