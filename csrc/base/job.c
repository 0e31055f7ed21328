// Records a job's error message, and reports its progress.
#include "base/job.h"

#include <stdarg.h>
#include <stdio.h>

void ss_job_explain(ss_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(job->message, sizeof job->message, format, arguments);
    va_end(arguments);
}

ss_status ss_job_enter(ss_job *job, const char *stage, double fraction) {
    job->stage = stage;
    job->fraction = fraction;
    return ss_job_poll(job);
}

ss_status ss_job_poll(ss_job *job) {
    if (!job->progress) return SS_OK;
    const char *stage = job->stage ? job->stage : "";
    return job->progress(job->context, stage, job->fraction) ? SS_OK : SS_CANCELLED;
}
