"""`apply`: one transaction on a file."""

from argparse import Namespace

from ...schemas.transactions import Transaction
from ..blender import files
from ..blender.transactions import execution
from ..blender.transactions.edit import Workspace
from ..runtime import outputs
from . import options
from .main import Host, Result


def apply(args: Namespace, host: Host) -> Result:
    outputs.check_blend(args.out, args.scene)
    transaction = Transaction.read(args.transaction)
    scene = files.open_blend(args.scene)
    workspace = Workspace(
        "apply", args.dir or args.transaction.parent, options.scope(vars(args)), keeps_history=False
    )
    reply = execution.apply(scene, transaction, workspace)
    data = reply.model_dump(mode="json")
    if reply.error:
        return Result(
            f"Error: {reply.error.sentence()}",
            data | {"status": "failed", "exit_reason": reply.error.code},
            2,
        )
    files.save_copy(scene, args.out)
    diff = reply.diff
    lines = [f"Created {name}" for name in diff.created]
    lines += [f"Changed {c.property} of {c.subject}: {c.before} -> {c.after}" for c in diff.changed]
    lines += [f"Deleted {name}" for name in diff.deleted]
    lines += [
        *reply.summaries,
        *(f"Saved {receipt.path} (SHA-256 {receipt.sha256})" for receipt in reply.receipts),
    ]
    lines.append(f"Wrote {args.out} at revision {reply.revision}.")
    return Result("\n".join(lines), data | {"status": "done", "exit_reason": "applied"})
