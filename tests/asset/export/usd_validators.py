"""Runs usd-core's validators on USD files: `python usd_validators.py FILE...` prints their findings.

A process of its own, because usd-core and the USD inside bpy cannot be loaded together.
"""

import json
import sys

from pxr import Usd, UsdValidation

if __name__ == "__main__":
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    context = UsdValidation.ValidationContext(validators)
    errors = [
        error.GetErrorAsString() for path in sys.argv[1:] for error in context.Validate(Usd.Stage.Open(path))
    ]
    print(json.dumps({"validators": len(validators), "errors": errors}))
    sys.exit(bool(errors))
