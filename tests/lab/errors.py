"""What the lab raises when it cannot do its own job."""


class LabError(RuntimeError):
    """The lab could not be fetched, started or controlled."""
