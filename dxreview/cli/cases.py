"""`dxreview case`."""

import csv
import sys
from pathlib import Path

import click
lazy from pydantic import ValidationError

from dxreview.cli.options import workspace_option
from dxreview.errors import InputError
lazy from db import cases
lazy from dxreview.datasets.holding import clear_cases, mask_cases
lazy from dxreview.deletion import delete_cases
lazy from dxreview.imaging.masking import Region
lazy from dxreview.jobs.supervisor import Supervisor
lazy from dxreview.workspace import Workspace

numbers_argument = click.argument("numbers", nargs=-1, type=click.IntRange(1, 2**62))
all_option = click.option("--all", "every", is_flag=True, help="Every held case.")


@click.group()
def case() -> None:
    """List and delete cases, and clear or mask those that are held."""


@case.command("list")
@click.option("--held", is_flag=True, help="Only those whose pixels may show a name.")
@workspace_option
def list_cases(held: bool, root: Path) -> None:
    """Write each case's number, pool and source file, as tab-separated text."""
    with Workspace.existing(root).db.read() as connection:
        found = cases.in_pool(connection, cases.HELD, *(() if held else cases.POOLS))
    rows = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    rows.writerow(["Case", "Pool", "Held as", "ID", "File"])
    rows.writerows((row.id, row.pool, row.hold_reason, row.source_id, row.source_file) for row in found)


@case.command()
@numbers_argument
@all_option
@workspace_option
def clear(numbers: tuple[int, ...], every: bool, root: Path) -> None:
    """Let held cases into their pools, having seen that they show no name."""
    click.echo(clear_cases(Workspace.existing(root), _chosen(root, numbers, every)))


@case.command()
@numbers_argument
@all_option
@click.option(
    "--region",
    "regions",
    type=float,
    nargs=4,
    multiple=True,
    required=True,
    metavar="LEFT TOP RIGHT BOTTOM",
    help="In fractions of the image: 0 0 1 0.1 is the top tenth. May be repeated.",
)
@workspace_option
def mask(numbers: tuple[int, ...], every: bool, regions: tuple[tuple[float, ...], ...], root: Path) -> None:
    """Blank regions in every frame of held cases, and let them into their pools."""
    try:
        areas = [Region(**dict(zip(Region.model_fields, region, strict=True))) for region in regions]
    except ValidationError as error:
        raise InputError.invalid("--region", error) from None
    click.echo(mask_cases(Workspace.existing(root), _chosen(root, numbers, every), areas))


@case.command()
@numbers_argument
@click.confirmation_option(prompt="Their answers go too, and this cannot be undone. Delete?")
@workspace_option
def delete(numbers: tuple[int, ...], root: Path) -> None:
    """Delete cases from everywhere in the workspace, and say what is out of reach."""
    click.echo(delete_cases(Supervisor(Workspace.existing(root), everything=False), numbers))


def _chosen(root: Path, numbers: tuple[int, ...], every: bool) -> list[int]:
    if bool(numbers) == every:
        raise InputError("Give either the cases' numbers or --all. `dxreview case list --held` shows them.")
    with Workspace.existing(root).db.read() as connection:
        chosen = list(numbers) or [row.id for row in cases.in_pool(connection, cases.HELD)]
    if not chosen:
        raise InputError("No case is held.")
    return chosen
