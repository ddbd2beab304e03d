"""The order in which files are read. A first scan takes hours, and people look for their latest photos first."""

import os
import re
from collections.abc import Iterable
from datetime import datetime

from pictag.media.files import PhotoFile
from pictag.media.sources.name_dates import date_in_name
from pictag.sync.survey import Task

# A folder such as `2019`, `2019-05 Rome` or `Photos from 2019`.
_YEAR = re.compile(r"(?<![^\W_])(?:19|20)\d\d(?![^\W_])")
_DAY_SECONDS = 86_400


def newest_first(tasks: Iterable[Task]) -> list[Task]:
    """Files of one day keep their order, in which they lie together on the disk."""
    now = datetime.now()
    return sorted(tasks, key=lambda task: _days_old(task.file, now))


def _days_old(file: PhotoFile, now: datetime) -> int:
    """Without opening it. Copying can renew a file's time, so an earlier date in its path counts instead."""
    days = max(0, int((now.timestamp() - file.modified) // _DAY_SECONDS))
    if moment := date_in_name(file.path):
        return max(days, (now - datetime(moment.parts[0], moment.parts[1], moment.parts[2])).days)
    if years := _YEAR.findall(os.path.dirname(file.path)):
        return max(days, (now - datetime(int(years[-1]), 12, 31)).days)
    return days
