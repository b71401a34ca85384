"""`apply`: one transaction on a file."""

from argparse import Namespace

from ...schemas.errors import InputError
from .. import api
from ..api import Host
from .main import Result


def apply(args: Namespace, host: Host) -> Result:
    reply = api.apply(api.ApplyRequest.from_options(vars(args)))
    data = reply.model_dump(mode="json")
    if reply.error:
        return Result(
            f"Error: {reply.error.sentence()}",
            data | {"status": "failed", "exit_reason": reply.error.code},
            InputError.exit_code,
        )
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
