"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from ...agents.providers import registry
from ...agents.providers.agent_presets import PRESETS
from ...schemas.choices import FAMILIES, TEMPLATES, split_families

EXIT_CODES = "exit codes: 0 done, 1 failed, 2 bad input, 3 waiting for a decision or a reply, 4 checks fail"


class UsageError(Exception):
    pass


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help).")


def unstored(given: dict[str, Any]) -> list[str]:
    """The options that a later command needs again: a run folder may be a stranger's, so it keeps none."""
    words = []
    for name in ("base_url", "model", "agent", "agent_command"):
        if given.get(name):
            words += [f"--{name.replace('_', '-')}", given[name]]
    for name, flag in (("replay_from", "--replay"), ("catalog", "--catalog")):
        if given.get(name):
            words += [flag, str(Path(given[name]).absolute())]
    switches = [name for name in ("yes", "export_anyway", "json") if given.get(name)]
    return words + [f"--{name.replace('_', '-')}" for name in switches]


def _common() -> Parser:
    parser = Parser(add_help=False)
    parser.add_argument("--dir", type=Path, help="the folder that holds .blender-loop/")
    parser.add_argument("--json", action="store_true", help="print one JSON object; progress goes to stderr")
    parser.add_argument("--yes", action="store_true", help="approve the plan, target, parts and layout")
    return parser


def _running() -> Parser:
    parser = Parser(add_help=False)
    add = parser.add_argument_group("models").add_argument
    add("--provider", choices=tuple(registry.CHOICES), help="who answers (default: none)")
    add("--base-url", metavar="URL", help="another address than the provider's own")
    add("--model", help="one model for builder and critic, instead of the defaults")
    add("--agent", choices=tuple(PRESETS), help="a coding agent that answers, in place of a provider")
    add(
        "--agent-command", metavar="COMMAND", help="launched in each mailbox folder, with the prompt on stdin"
    )
    add("--replay", dest="replay_from", metavar="RUN", help="the run folder whose replies are replayed")
    add("--catalog", metavar="FILE", help="your own models and prices")
    add = parser.add_argument_group("limits").add_argument
    add("--max-rounds", type=int, metavar="N", help="default: 12")
    add("--max-cost", type=float, metavar="USD", help="default: 2")
    add("--max-minutes", type=float, metavar="N", help="default: no limit")
    add = parser.add_argument
    add(
        "--tier",
        type=str.lower,
        choices=("plus", "pro"),
        help="an inspector (default) or a judge; a run keeps it",
    )
    add("--note", default="", metavar="TEXT", help='words for the agents, such as "warmer, leave the sofa"')
    return parser


def _scoped() -> Parser:
    parser = Parser(add_help=False)
    add = parser.add_argument_group("scope").add_argument
    add(
        "--scope",
        type=split_families,
        metavar="LIST",
        help=f"what may change (default: {','.join(FAMILIES)})",
    )
    add("--only", action="append", metavar="OBJECT", help="change only this object; may be repeated")
    add(
        "--lock",
        action="append",
        default=[],
        metavar="OBJECT",
        help="never change this object; may be repeated",
    )
    return parser


def parser(program: str) -> Parser:
    root = Parser(
        prog=program,
        description="Match a Blender scene to an image, edit it in words, or make a simulator asset.",
        epilog=EXIT_CODES,
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *parents: Parser) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, parents=[_common(), *parents])

    demo = command("demo", "solve an example, with no model and no network")
    demo.add_argument("--out", type=Path, default=Path("design-loop-demo"), metavar="DIR")

    match = command("match", "build or refine a scene until it matches a target", _running(), _scoped())
    match.add_argument("scene", nargs="?", type=Path, metavar="SCENE.blend", help="default: an empty scene")
    target = match.add_mutually_exclusive_group(required=True)
    target.add_argument("--target", type=Path, metavar="IMAGE")
    target.add_argument("--prompt", metavar="TEXT", help="dream the target from this")
    match.add_argument("--out", type=Path, required=True, metavar="RESULT.blend")
    match.add_argument(
        "--goal",
        choices=("scene", "look", "camera"),
        help="match the whole scene (default), only the target's light, or only its camera",
    )
    match.add_argument(
        "--strength", type=float, metavar="0..1", help="how much of the look to take (default: 1)"
    )
    match.add_argument(
        "--marks", type=Path, metavar="FILE", help="lines, point pairs and a length to solve the camera from"
    )
    match.add_argument(
        "--textures",
        choices=("none", "built", "all"),
        help="which objects may get the target's pixels (default: those that the run builds)",
    )
    match.add_argument(
        "--meshes", choices=("procedural", "fal"), help="fal lets the builder buy generated props"
    )

    asset = command("asset", "turn a product photo into an articulated asset for simulators", _running())
    asset.add_argument(
        "photo", nargs="?", type=Path, metavar="PHOTO", help="optional with --parts or --template"
    )
    source = asset.add_mutually_exclusive_group()
    source.add_argument(
        "--parts", type=Path, metavar="FILE", help="a parts.json (default: a model writes it)"
    )
    source.add_argument("--template", metavar="NAME", help=", ".join(TEMPLATES))
    asset.add_argument(
        "--height", type=float, metavar="METRES", help="the product's height when shut, which fixes the scale"
    )
    asset.add_argument("--meshes", metavar="procedural|fal|DIR", help="DIR holds GLBs named after the parts")
    asset.add_argument("--base", choices=("fixed", "free"), help="anchored to the world (default), or loose")
    asset.add_argument("--out", type=Path, required=True, metavar="DIR")

    edit = command("edit", "change a scene as you ask in words, or ask about it", _running(), _scoped())
    edit.add_argument(
        "scene", type=Path, metavar="SCENE.blend", help="an earlier result, or its run, goes on from there"
    )
    edit.add_argument("--request", required=True, metavar="TEXT", help='such as "make this green"')
    edit.add_argument("--out", type=Path, required=True, metavar="RESULT.blend")
    edit.add_argument("--image", type=Path, metavar="IMAGE", help="a picture that the request refers to")
    edit.add_argument(
        "--select",
        dest="selection",
        action="append",
        metavar="OBJECT",
        help='what "this" means; may be repeated (default: the file\'s selection)',
    )
    edit.add_argument("--new", action="store_true", help="start a new conversation")

    for starting in (match, asset, edit):
        starting.add_argument(
            "--spec", type=Path, metavar="FILE", help="assertions that the result must meet"
        )

    apply = command("apply", "apply a program or a file of scene commands, whole or not at all", _scoped())
    apply.add_argument("scene", type=Path, metavar="SCENE.blend")
    apply.add_argument("transaction", type=Path, metavar="PROGRAM.py|TRANSACTION.json")
    apply.add_argument("--out", type=Path, required=True, metavar="RESULT.blend")

    resume = command("resume", "go on with a run", _running())
    resume.add_argument(
        "--resend", action="store_true", help="send again a paid call whose outcome is unknown"
    )
    resume.add_argument(
        "--height",
        dest="new_height",
        type=float,
        metavar="METRES",
        help="correct a height that was questioned",
    )
    approve = command("approve", "say yes to what a run is asking, and go on", _running())
    approve.add_argument("--finish", action="store_true", help="accept the result as it is, and end the run")
    reject = command("reject", "say no to a plan, target or result, and go on", _running())
    for later in (resume, approve, reject):
        later.add_argument("--out", type=Path, metavar="PATH", help="default: as before")
    for exporting in (asset, resume, approve, reject):
        exporting.add_argument(
            "--export-anyway", action="store_true", help="export an asset whose checks fail"
        )
    for later in (resume, approve, reject, command("status", "show where a run stands")):
        later.add_argument(
            "run", nargs="?", metavar="RUN", help="a run's folder or name (default: the latest)"
        )

    check = command("check", "check a scene, a mesh or an exported asset")
    check.add_argument("file", type=Path, metavar="FILE", help="a .blend, .glb or USD file")
    check.add_argument("--spec", type=Path, metavar="FILE", help="assertions that it must meet")
    check.add_argument("--reference", type=Path, metavar="FILE", help="a mesh that it must equal")

    report = command("report", "write a run's report.html and show its scorecard")
    report.add_argument("run", nargs="?", metavar="RUN", help="a run's folder or name (default: the latest)")
    report.add_argument(
        "--all", action="store_true", help="compare predictions with outcomes across all runs"
    )

    blind = command("blind", "rate results beside your own reference images, without knowing which is which")
    blind.add_argument("runs", nargs="*", metavar="RUN", help="default: every run that has a result")
    blind.add_argument("--references", type=Path, required=True, metavar="DIR", help="your studio images")
    blind.add_argument("--port", type=int, default=0, help="default: any free one")
    blind.add_argument("--no-browser", action="store_true", help="only print the page's address")

    batch = command("batch", "run a folder of photos or a CSV table, several at once", _running())
    batch.add_argument("source", type=Path, metavar="FOLDER_OR_CSV")
    batch.add_argument("--out", type=Path, required=True, metavar="DIR")
    batch.add_argument("--jobs", type=int, metavar="N", help="how many items run at once")
    batch.add_argument("--scheduler", metavar="ADDRESS", help="run the items on this Dask cluster")
    batch.add_argument("--template", metavar="NAME", help="for photos that name neither parts nor a template")
    batch.add_argument("--height", type=float, metavar="METRES", help="for photos that name none")
    batch.add_argument("--meshes", choices=("procedural", "fal"))
    batch.add_argument("--rate", type=float, metavar="N", help="paid calls a minute, over all items")

    purpose = "serve our tools to an outside agent, on stdin and stdout"
    mcp = commands.add_parser("mcp", help=purpose, description=purpose, parents=[_running(), _scoped()])
    mcp.add_argument("scene", nargs="?", type=Path, metavar="SCENE.blend", help="default: your open Blender")
    mcp.add_argument("--dir", type=Path, help="the folder that holds .blender-loop/")
    mcp.add_argument("--spec", type=Path, metavar="FILE", help="assertions that the scene must meet")
    mcp.add_argument("--yes", action="store_true", help="approve each run's plan, parts and layout")

    command("validate", "check a JSON file against its schema").add_argument(
        "file", type=Path, metavar="FILE.json"
    )
    command("doctor", "check that everything a run needs is working", _running())
    return root
