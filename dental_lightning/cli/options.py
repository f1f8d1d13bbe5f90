"""What the commands share in reading their options."""

import argparse
from collections.abc import Callable
from typing import TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], None], further: str = ""
) -> argparse.ArgumentParser:
    """A command, described by its function's docstring. `further` tells what it passes on."""
    parser = commands.add_parser(
        name, help=run.__doc__, description=run.__doc__, epilog=further, allow_abbrev=False
    )
    parser.set_defaults(run=run, passes_on=bool(further))
    return parser


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """The options that pick scans, under their own names and those that `fit` uses."""
    option = parser.add_argument
    option("--split", "--data.split", choices=["challenge", "teeth3ds"], help="of Teeth3DS")
    option(
        "--numbering",
        "--data.numbering",
        choices=["fdi", "universal", "arch14", "arch16"],
        default="fdi",
        help="of a plain folder's labels (default: fdi)",
    )
    option(
        "--exclude",
        "--data.exclude",
        nargs="+",
        default=[],
        metavar="NAME",
        help="scans to leave out",
    )
    option("--seed", "--data.seed", type=int, default=0, help="picks the patients to hold out")


def between(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be {low:,} to {high:,}")
        return int(text)

    return number
