"""The audit's checks. Each module has `check(audited) -> Outcome`, and is listed in `CHECKS`."""
