"""Code from outside the library: optional packages, and users' own, which settings name as `my.module:name`.

From Python a setting may hold the object itself. A run stores only its name.
"""

import contextlib
import importlib
import importlib.util
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import PlainSerializer, PlainValidator

from jaxmarl.base import scalars
from jaxmarl.base.errors import InputError
from jaxmarl.base.options import unknown

T = TypeVar("T")

UNNAMED = "<python>"  # in place of the module of an object that no import finds
LIBRARIES = (str(Path(__file__).parents[1]), sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


class MissingExtraError(InputError, ImportError):
    """An optional package is not installed."""


def require(package: str, purpose: str) -> None:
    if importlib.util.find_spec(package) is None:
        raise MissingExtraError(f"{purpose} needs a package that is not installed. Run: pip install {package}")


def names_code(name: Any) -> bool:
    return isinstance(name, str) and ":" in name and not name.lower().endswith((".yaml", ".yml"))


def is_unnamed(name: Any) -> bool:
    """Whether `name` is of something that a script or a notebook made, and so another process cannot import."""
    return isinstance(name, str) and name.startswith(f"{UNNAMED}:")


def is_object(value: Any) -> bool:
    """Whether a setting holds code, and not plain data."""
    return not (value is None or type(value) in (list, tuple) or isinstance(value, str | int | float | dict))


def as_module(path: str) -> str:
    """A Python file's path, as import would name it."""
    return re.sub(r"[/\\]+", ".", path.removesuffix(".py")).strip(".")


def name_of(code: Any, modules: Iterable[str] = ()) -> str:
    """How a run's settings name `code`. An instance is looked for in the `modules`, since it has none of its own."""
    if isinstance(code, str):
        return str(code)
    home = getattr(code, "__module__", None) or ""
    # Not a script's or a notebook's names, which mean something else in another process, and may be bound anew.
    for module in (each for each in (home.partition("._")[0], home, *modules) if each != "__main__"):
        names = [name for name, value in getattr(sys.modules.get(module), "__dict__", {}).items() if value is code]
        if names:
            own = getattr(code, "__name__", None)
            return f"{module}:{own if own in names else names[0]}"
    return f"{UNNAMED}:{getattr(code, '__name__', type(code).__name__)}"


def read_code(value: Any) -> Any:
    if is_object(value):
        return value
    if not isinstance(name := scalars.text(value), str):
        raise ValueError("it should name your code, as in my_package.module:name")
    return name


# A setting that holds a name, or from Python the object itself.
Code = Annotated[Any, PlainValidator(read_code), PlainSerializer(lambda code: code and name_of(code))]


def resolved(code: Any) -> Any:
    """The object that a `Code` setting stands for. A name's module is imported."""
    if not isinstance(code, str):
        return code
    path, attribute = _split(code)
    members = vars(_imported(path)) if path != UNNAMED else {}
    if attribute in members:
        return members[attribute]
    if is_unnamed(code):
        raise InputError(
            f"{code} was made in a script or a notebook, and cannot be imported. Give it again by its setting, as in "
            'jaxmarl.open_run(FOLDER, objects={"algo": ...}). '
            "For the commands, define it in a module, and train with that."
        )
    own = [name for name, value in members.items() if name.isupper() or getattr(value, "__module__", None) == path]
    raise unknown("name", attribute, own or [name for name in members if not name.startswith("_")], f"{path}:")


def class_named(code: Any, base: type[T]) -> type[T]:
    """Nothing that `code` names is called unless it is a subclass of `base`."""
    found = resolved(code)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(
            f"{name_of(code)} is not a subclass of {base.__module__}.{base.__name__}. Name a class that is."
        )
    return found


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The part of a traceback that is in neither this library nor an installed one."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith((*LIBRARIES, "<frozen", "<string"))]


@contextlib.contextmanager
def blamed(what: str, kind: type[Exception] = InputError) -> Iterator[None]:
    """Turns a failure in outside code into one sentence, which names the line. The failure is its `__cause__`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        own = users_frames(error)
        place = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise kind(f"{what}{place}, with {type(error).__name__}: {cause}.") from error


def _split(name: str) -> tuple[str, str]:
    """The module and the attribute."""
    path, _, attribute = (part.strip() for part in name.rpartition(":"))
    if path == UNNAMED:
        return path, attribute
    if not path and re.fullmatch(r"[\w.]+\.\w+", attribute) and not attribute.endswith(".py"):
        raise InputError(
            f"Cannot read '{name}'. Put a colon before its last part: {':'.join(attribute.rsplit('.', 1))}"
        )
    if path.lower() in ("gym", "gymnasium"):
        raise InputError(f"Gymnasium's games cannot be compiled. For gymnax's copy of one, write gymnax:{attribute}")
    if not re.fullmatch(r"\w+(\.\w+)*", path) or path.endswith(".py") or not attribute.isidentifier():
        meant = as_module(path) or "my_package.module"
        raise InputError(
            f"Cannot read '{name}'. Name a module as import does, and a name in it: {meant}:{attribute or 'MyClass'}"
        )
    return path, attribute


def _imported(path: str) -> Any:
    with blamed(f"Importing {path} failed"):
        try:
            return importlib.import_module(path)
        except ModuleNotFoundError as error:
            if not f"{path}.".startswith(f"{error.name}."):
                raise
            raise InputError(f"There is no module {path}. Run from the folder that holds it, or install it.") from None
