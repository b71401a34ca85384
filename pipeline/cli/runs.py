"""`match`, `asset` and `edit`, and the commands that carry a run on."""

from argparse import Namespace

from ...schemas.state import Answer
from .. import api
from ..api import Host
from .main import Result
from .run_output import Invocation, describe_run


def match(args: Namespace, host: Host) -> Result:
    return describe_run(api.match(api.MatchRequest.from_options(vars(args)), host), Invocation.of(args))


def asset(args: Namespace, host: Host) -> Result:
    return describe_run(api.asset(api.AssetRequest.from_options(vars(args)), host), Invocation.of(args))


def edit(args: Namespace, host: Host) -> Result:
    return describe_run(api.edit(api.EditRequest.from_options(vars(args)), host), Invocation.of(args))


def resume(args: Namespace, host: Host) -> Result:
    request = api.ResumeRequest.from_options(vars(args), height=args.new_height)
    return describe_run(api.resume(request, host), Invocation.of(args))


def approve(args: Namespace, host: Host) -> Result:
    return _answer(args, host, "finish" if args.finish else "approve")


def reject(args: Namespace, host: Host) -> Result:
    return _answer(args, host, "reject")


def _answer(args: Namespace, host: Host, answer: Answer) -> Result:
    request = api.ResumeRequest.from_options(vars(args), answer=answer)
    return describe_run(api.resume(request, host), Invocation.of(args))
