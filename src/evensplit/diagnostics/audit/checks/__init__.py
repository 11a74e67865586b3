"""A module per check or family, listed in `options.audit.CHECKS`: `check(audited) -> Outcome`."""
