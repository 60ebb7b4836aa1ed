"""One thread at a time may change a model. Queries use the core's read-write lock."""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

#: Kept outside the models, which scikit-learn expects to hold only their parameters.
_locks: "weakref.WeakKeyDictionary[Any, threading.RLock]" = weakref.WeakKeyDictionary()
# A forked child does not have the threads that held them.
if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=_locks.clear)


def exclusive(method: Method) -> Method:
    @functools.wraps(method)
    def locked(model: Any, *arguments: Any, **options: Any) -> Any:
        with _locks.get(model) or _locks.setdefault(model, threading.RLock()):
            return method(model, *arguments, **options)

    return cast(Method, locked)
