"""Recognises temporary storage failures and lack of memory in other libraries' exceptions."""

from collections.abc import Iterator
from contextlib import contextmanager

from evensplit.errors import OutOfMemoryError, StoreError, TransientError, without_queries

_BUSY_STATUSES = (408, 409, 429, 500, 502, 503, 504)
# By name, since the stores' libraries are optional and slow to import.
_NO_ANSWER = {
    "ConnectionError",  # Python, botocore and requests
    "TimeoutError",
    "HTTPClientError",  # botocore
    "ClientConnectionError",  # aiohttp
    "ClientPayloadError",
    "ServiceRequestError",  # Azure
    "ServiceResponseError",
}


@contextmanager
def naming_store_faults() -> Iterator[None]:
    """Turn errors in the `with` block that a temporary storage fault caused into `StoreError`.

    Those caused by a lack of memory become `OutOfMemoryError`, since Kedro would report them as a
    failure to load or save.
    """
    try:
        yield
    except Exception as error:
        if fault := store_fault(error):
            raise fault from None
        if any(isinstance(cause, MemoryError) for cause in _causes(error)):
            raise OutOfMemoryError(
                "Memory ran out. Leave out the columns that need no balancing (--ignore), divide "
                "large files into smaller ones, or run with more memory."
            ) from None
        raise


def store_fault(error: BaseException | None) -> StoreError | None:
    """A `StoreError` to raise if a temporary storage fault caused `error`, or else None."""
    for cause in _causes(error):
        if isinstance(cause, TransientError):
            return cause if isinstance(cause, StoreError) else None
        if _is_passing(cause):
            detail = without_queries(str(cause).partition("\n")[0])
            return StoreError(
                f"The store is busy or out of reach ({detail or type(cause).__name__}). "
                "Run again later. If this lasts, check the store's address."
            )
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        yield error
        seen.add(id(error))
        error = error.__cause__ or error.__context__


def _is_passing(error: BaseException) -> bool:
    if isinstance(error, BrokenPipeError):  # The reader of standard output has left.
        return False
    kinds = {kind.__name__ for kind in type(error).__mro__}
    return bool(kinds & _NO_ANSWER) or _http_status(error) in _BUSY_STATUSES


def _http_status(error: BaseException) -> object:
    match vars(error):
        case {"response": {"ResponseMetadata": {"HTTPStatusCode": status}}}:  # botocore
            return status
        case {"status": status} | {"status_code": status} | {"code": status}:  # aiohttp, Azure, GCS
            return status
    return None
