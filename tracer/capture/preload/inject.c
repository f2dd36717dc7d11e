/* SPDX-License-Identifier: MIT */
#include "capture/preload/inject.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "capture/preload/peek.h"
#include "capture/preload/real.h"
#include "capture/preload/send.h"
#include "util/clock.h"
#include "util/macros.h"

struct verdict {
	uint64_t delay_ns;
	int error;
};

/* What lies past the end of an older struct reads as zero, as it does to the driver. */
static bool read_field(const struct call *call, size_t offset, size_t size, uint64_t *value)
{
	size_t present =
		MIN(MIN(size, sizeof(*value)), call->args_size - MIN(offset, call->args_size));

	*value = 0;
	return peek(&call->caller, value, (void *)((uintptr_t)call->args + offset), present) ==
	       present;
}

static bool is_in_arm(const struct call *call, struct abi_condition arm)
{
	uint64_t selector;

	if (!arm.values)
		return true;
	return read_field(call, arm.offset, sizeof(uint32_t), &selector) &&
	       abi_holds(&(struct abi_condition){ .values = arm.values },
			 (struct abi_bytes){ (uint8_t *)&selector, sizeof(selector) });
}

static bool holds(const struct inject_condition *condition, const struct call *call)
{
	uint64_t field, value = condition->value ^ condition->sign;

	if (!is_in_arm(call, condition->arm) ||
	    !read_field(call, condition->offset, condition->size, &field))
		return false;
	field = (field & condition->mask) ^ condition->sign;
	if (field == value)
		return condition->accepted & INJECT_EQUAL;
	return condition->accepted & (field < value ? INJECT_BELOW : INJECT_ABOVE);
}

static bool is_request(const struct kfdt_call *call, unsigned int number)
{
	return _IOC_NR(call->request) == number && !abi_is_file_request(call->request) &&
	       (call->device == KFDT_KFD || _IOC_TYPE(call->request) == ABI_DRM_TYPE);
}

static bool matches(const struct inject_rule *rule, const struct call *call)
{
	if (rule->syscall != call->record.syscall || rule->device != call->record.device ||
	    (rule->request != INJECT_ANY_REQUEST && !is_request(&call->record, rule->request)))
		return false;
	for (unsigned int i = 0; i < MIN(rule->condition_count, INJECT_CONDITIONS_MAX); i++)
		if (!holds(&rule->conditions[i], call))
			return false;
	return true;
}

static bool is_chosen(const struct inject_rule *rule, uint64_t count)
{
	return count >= rule->first && count <= rule->last &&
	       (count - rule->first) % MAX(rule->step, 1) == 0;
}

/* Every rule counts the call. Delays add up, and the first errno wins. */
static struct verdict judge(const struct call *call)
{
	struct session *session = call->caller.session;
	struct verdict verdict = { 0 };

	for (unsigned int i = 0; i < MIN(session->inject.count, INJECT_RULES_MAX); i++) {
		const struct inject_rule *rule = &session->inject.rule[i];
		struct inject_tally *tally = &session->inject_tallies[i];

		if (!matches(rule, call) || !is_chosen(rule, ++tally->matched) ||
		    (verdict.error && !rule->delay_ns))
			continue;
		tally->hit++;
		verdict.delay_ns += rule->delay_ns;
		if (!verdict.error)
			verdict.error = rule->error;
	}
	return verdict;
}

/* Not through libc, whose sleeps are points of cancellation, as ioctl() is not. */
static void sleep_through_signals(uint64_t ns)
{
	uint64_t end_ns = boottime_ns() + ns;
	struct timespec end = { (time_t)(end_ns / NS_PER_S), (long)(end_ns % NS_PER_S) };

	while (real()->syscall(SYS_clock_nanosleep, CLOCK_BOOTTIME, TIMER_ABSTIME, &end, NULL) <
		       0 &&
	       errno == EINTR)
		;
}

COLD bool enter_under_rules(struct call *call)
{
	int saved_errno = errno;
	struct verdict verdict = { 0 };

	/* A program that outlives its recording runs on undisturbed. */
	if (collector_is_listening(call->caller.session))
		verdict = judge(call);
	/* On the entry too, so that a call that is still held is not blamed on the driver. */
	if (verdict.delay_ns)
		call->record.head.flags |= KFDT_INJECTED_DELAY;
	call_enter(call);
	if (verdict.delay_ns)
		sleep_through_signals(verdict.delay_ns);
	if (verdict.error)
		call->record.head.flags |= KFDT_INJECTED_FAILURE;
	errno = verdict.error ? verdict.error : saved_errno;
	return !verdict.error;
}
