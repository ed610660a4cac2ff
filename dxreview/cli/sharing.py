"""`dxreview model import`, `export` and `publish`."""

from pathlib import Path

import click

from dxreview.cli.options import existing_path, workspace_option
from dxreview.errors import InputError
lazy from dxreview.methods import is_trained_name
lazy from dxreview.sharing import importing
lazy from dxreview.sharing.exporting import export_model, publish_model
lazy from dxreview.workspace import Workspace

name_argument = click.argument("name", required=False)


@click.command("import")
@click.argument("path", type=existing_path)
@click.option(
    "--instruction", help="What an InstructBLIP checkpoint was trained with. Default: the profile's."
)
@workspace_option
def import_model(path: Path, instruction: str | None, root: Path) -> None:
    """Add the model at PATH as a method: a full, LAVIS or LoRA checkpoint, or an exported model."""
    click.echo(import_with_notes(Workspace.existing(root), path, instruction))
    click.echo("`dxreview serve` or `dxreview start` writes its captions for the raters.", err=True)


@click.command()
@name_argument
@click.option(
    "-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="A new folder."
)
@workspace_option
def export(name: str | None, output: Path, root: Path) -> None:
    """Write the model NAME (default: the current one) to a folder, with its card."""
    workspace = Workspace.existing(root)
    click.echo(f"Exported {export_model(workspace, name, output.resolve())} to {output}.", err=True)


@click.command()
@name_argument
@click.option("--to", "repository", metavar="OWNER/NAME", required=True, help="The repository on the Hub.")
@click.option(
    "--public", is_flag=True, help="Let anyone download it. Its weights can repeat training captions."
)
@workspace_option
def publish(name: str | None, repository: str, public: bool, root: Path) -> None:
    """Upload the model NAME (default: the current one) to a private repository on the Hugging Face Hub."""
    workspace = Workspace.existing(root)
    click.echo(publish_model(workspace, name, repository, public))


def import_with_notes(workspace: Workspace, path: Path, instruction: str | None) -> str:
    """The name that the model has in the workspace."""
    run = importing.import_model(workspace, path, instruction)
    click.echo(" ".join([f"{path} is the model {run.name}.", *run.summary["notes"]]), err=True)
    return run.name


def model_to_start_from(workspace: Workspace, name_or_path: str, instruction: str | None) -> str:
    """A name in the workspace, which a path is given by importing it. A model's name wins over a file's."""
    path = Path(name_or_path).expanduser()
    if is_trained_name(name_or_path) or (path.name == name_or_path and not path.suffix and not path.exists()):
        return name_or_path
    if not path.exists():
        raise InputError(
            f"{path}: no such file or folder. Fetch a model on the Hub with `hf download` first."
        )
    return import_with_notes(workspace, path, instruction)
