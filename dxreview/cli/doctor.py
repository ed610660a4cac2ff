"""`dxreview doctor`."""

import json
from pathlib import Path

import click

from dxreview.cli.options import json_option, profile_option, workspace_option
lazy from dxreview.doctor.examining import device_name, examine, free_bytes
lazy from dxreview.profiles import load_profile
lazy from dxreview.workspace import DATABASE, Workspace


@click.command()
@profile_option
@workspace_option
@json_option
def doctor(profile: str | None, root: Path, as_json: bool) -> None:
    """Check that each of the profile's models loads, fits in memory and gives sane output.

    Models that fit are downloaded. Needs no workspace, and changes none.
    """
    in_use = Workspace(root).settings.profile if not profile and (root / DATABASE).exists() else "compact"
    chosen = load_profile(profile or in_use)

    device, free = device_name(), free_bytes() / 1e9
    click.echo(f"The profile {profile or in_use} on {device}, with {free:.1f} GB free:", err=as_json)
    findings = []
    for finding in examine(chosen):
        findings.append(finding)
        size = f", {finding.gigabytes:.2f} GB" if finding.gigabytes else ""
        status = click.style("ok  ", "green") if finding.ok else click.style("FAIL", "red")
        click.echo(f"{status} {finding.role}: {finding.model}{size}\n     {finding.remark}", err=as_json)
    if as_json:
        roles = [finding.model_dump() for finding in findings]
        click.echo(
            json.dumps({"profile": chosen.name, "device": device, "free_gigabytes": free, "roles": roles})
        )
    if not all(finding.ok for finding in findings):
        raise click.exceptions.Exit(1)
