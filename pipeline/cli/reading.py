"""`status` and `validate`, which only read files. They do not load Blender."""

from argparse import Namespace

from .. import api
from ..api import Host
from .main import Result
from .run_output import Invocation, describe_run


def status(args: Namespace, host: Host) -> Result:
    result = describe_run(api.status(api.StatusRequest.from_options(vars(args))), Invocation.of(args))
    result.code = 0
    return result


def validate(args: Namespace, host: Host) -> Result:
    from ...schemas import published

    name = published.validate(args.file)
    return Result(f"{args.file} is a valid {name} file.", {"status": "done", "format": name})
