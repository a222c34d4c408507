"""Whether a CronJob's schedule or a person started this job.

`kubectl create job --from=cronjob/...` copies the job's template, so the pods of both have the same
arguments. Only the job's name differs: the schedule ends it with the minute, since 1970, when it was due.
"""

import os
import re
import time
from enum import StrEnum

from tracejury.errors import BadInput

JOB_NAME = "KUBERNETES_JOB_NAME"
# In minutes. A pod may start long after it was due, and its clock may be a little behind the controller's.
_LATE, _EARLY = 7 * 24 * 60, 60


class Trigger(StrEnum):
    PERIODIC = "periodic"
    MANUAL = "manual"
    AUTO = "auto"  # in a Kubernetes job
    # The other values of a Databricks job's {{job.trigger.type}}. Each makes a manual run.
    ONE_TIME = "one_time"
    RETRY = "retry"
    RUN_JOB_TASK = "run_job_task"
    JOB_COMPLETION = "job_completion"
    FILE_ARRIVAL = "file_arrival"
    TABLE = "table"
    CONTINUOUS = "continuous"
    CONTINUOUS_RESTART = "continuous_restart"


def recorded_trigger(given: str) -> str:
    if given != "auto":
        return given
    if not (name := os.environ.get(JOB_NAME)):
        raise BadInput(
            f"--trigger auto goes by the name of a Kubernetes job, and {JOB_NAME} is not set: "
            "set it from the pod's job-name label, or pass --trigger periodic or manual."
        )
    # People end names with numbers too, such as a date or `date +%s`, but not with one near this minute.
    due = re.fullmatch(r".+-([0-9]{1,12})", name)
    return "periodic" if due and -_EARLY <= time.time() / 60 - int(due[1]) <= _LATE else "manual"
