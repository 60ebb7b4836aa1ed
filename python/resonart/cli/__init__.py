"""The `resonart` command."""

import errno
import signal
import sys
import warnings
from typing import Any

import click

from resonart._text import printable
from resonart._version import __version__
from resonart.cli.declarations import cluster, explain, info, predict, similar, split, sweep, train


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Shows what went wrong as a message, with no traceback."""
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: click.echo(
                    printable(f"Warning: {message}"), err=True
                )
                return super().invoke(ctx)
        except MemoryError:
            raise click.ClickException(
                "out of memory. A lower --vigilance makes fewer clusters"
            ) from None
        except (ValueError, ImportError, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise  # click ends quietly, as `resonart ... | head` should.
            raise click.ClickException(printable(error)) from None
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message()), error.ctx) from None


@click.group(
    cls=Commands,
    commands=[cluster, predict, train, similar, split, sweep, explain, info],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="resonart")
def commands() -> None:
    """Clusters files with Adaptive Resonance Theory: no number of clusters is needed.

    Results go to standard output, and messages to standard error.

    \b
    Examples:
      resonart cluster molecules.smi -o labels.csv --report report.html
      resonart cluster table.csv --id name --save model.art
      resonart predict model.art later.csv
    """


def main() -> None:
    # nohup leaves SIGHUP ignored.
    endings = [at for at in signal.Signals if at.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]
    endings = [at for at in endings if signal.getsignal(at) != signal.SIG_IGN]

    def leave(number: int, frame: Any) -> None:
        """By an exception, which cleans up and saves a stream, safe from a second signal."""
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        sys.exit(128 + number)

    for ending in endings:
        signal.signal(ending, leave)
    commands(prog_name="resonart")
