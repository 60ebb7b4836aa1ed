"""The `resonart` command."""

import errno
import logging
import signal
import sys
import warnings
from typing import Any

import click

from resonart._messages import UsageError, log
from resonart._text import printable
from resonart._version import __version__
from resonart.cli.declarations import COMMANDS
from resonart.cli.flags import with_flags


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(with_flags(record.getMessage()), err=True)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """The main ones come first."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        """Prints the library's log, and shows what went wrong as a message, with no traceback."""
        log.addHandler(handler := Messages())
        log.setLevel(logging.INFO)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: log.warning(f"Warning: {message}")
                return super().invoke(ctx)
        except MemoryError:
            raise click.ClickException(
                "out of memory. A lower --vigilance makes fewer clusters"
            ) from None
        except UsageError as error:
            raise click.UsageError(with_flags(error)) from None
        except (ValueError, ImportError, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise  # click ends quietly, as `resonart ... | head` should.
            raise click.ClickException(with_flags(error)) from None
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        finally:
            log.removeHandler(handler)
            log.setLevel(logging.NOTSET)


@click.group(
    cls=Commands,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="resonart")
def commands() -> None:
    """Clusters files with Adaptive Resonance Theory: no number of clusters is needed.

    Results go to standard output, and messages to standard error. A failure exits with 1, and a
    wrong use with 2.

    \b
    Examples:
      resonart cluster molecules.smi -o labels.csv --report report.html
      resonart cluster table.csv --id name --save model.art
      resonart predict model.art later.csv
    """


def main() -> None:
    # nohup leaves SIGHUP ignored.
    endings = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]
    endings = [ending for ending in endings if signal.getsignal(ending) != signal.SIG_IGN]

    def leave(number: int, frame: Any) -> None:
        """By an exception, which cleans up and saves a stream, safe from a second signal."""
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        sys.exit(128 + number)

    for ending in endings:
        signal.signal(ending, leave)
    commands(prog_name="resonart")
