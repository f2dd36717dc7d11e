kfdtrace-show(1)

# NAME

kfdtrace-show - print the annotated timeline of a trace

# SYNOPSIS

*kfdtrace show* _FILE_ [_OPTION_]...

# DESCRIPTION

Print the annotated timeline of a trace or a log. With FILE as -, read standard
input.

Buffers, queues and events get names such as buf9, queue1 and event4, which are
not reused when the driver reuses an id. Calls that repeat are folded into one
line. A failure that every healthy run has is marked as expected.

A trace that is cut or damaged shows every whole block, and says where the
damage is.

# OPTIONS

*--format* *text*|*jsonl*
	For people (the default), or one JSON object a line, with nothing folded.

*--canonical*
	Print what diff compares, with no address, id or time, to keep in git.

	It takes no other option.

*-v*, *--verbose*
	Print every field of every call, and the whole header.

; include help

## Filters

A call must meet all of them. A list, with commas, means any of its items.

*--request* _NAME_
	A request such as CREATE_QUEUE, a call such as mmap, or *kernel* for
	launches.

*--failed*
	Calls that failed, as expected or not.

*--pid* _ID_
	A process, by its id or by a name such as p2.

*--tid* _ID_
	A thread.

*--gpu* _NAME_
	Calls on a GPU such as gpu0, or on its buffers and queues.

*--object* _NAME_
	The life of an object such as buf9, queue1 or event4.

*--address* _HEX_
	What lived at this address, and when.

*--since* _TIME_
	Calls that began then or later. A time needs its unit: 500us, 20ms, 1.5s.

*--until* _TIME_
	Calls that had begun by then.

*--min-duration* _TIME_
	Calls that took at least this long.

# EXAMPLES

*kfdtrace show app.kfdt*
	Read a trace from its start.

*kfdtrace show app.kfdt --failed -v*
	See every field of the calls that failed.

*kfdtrace show app.kfdt --object buf9*
	Follow one buffer from its allocation on.

*kfdtrace show app.kfdt --format jsonl --request CREATE_QUEUE*
	Give the queues' arguments to a script.

# EXIT STATUS

0, or 2 if the trace is damaged or cannot be read.

# SEE ALSO

*kfdtrace*(1), *kfdtrace-check*(1), *kfdtrace-export*(1), *kfdtrace-summary*(1)
