"""A job without an account is shown under its user's name, which tempts people to put that name in a policy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from .._core.policy_list import Entry
from .._core.progress import Progress
from .._core.text import some
from .model import Job


def about_users_as_accounts(entries: Sequence[Entry], rows: Sequence[Progress]) -> Iterator[str]:
    by_account = [entry for entry in entries if entry.match.accounts and "*" not in entry.match.accounts]
    users = sorted({row.subject.namespace for row in rows if _has_no_account(row)}) if by_account else []
    for entry in by_account:
        if named := [user for user in users if any(fnmatchcase(user.lower(), each) for each in entry.match.accounts)]:
            yield (
                f"The policy {entry.name} does not cover the jobs of {some(named)} that have no account, "
                "because accounts never matches a user's name; match their partition, or give them an account."
            )


def _has_no_account(row: Progress) -> bool:
    jobs = [each for each in row.finding.depends_on if isinstance(each, Job)]
    return bool(jobs) and not any(job.account for job in jobs)
