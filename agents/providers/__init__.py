"""Who answers a request.

`services` and `registry` list the providers, in the terms of `entry`, and `readiness` checks one before a
run. `server`, `mailbox`, `replay` and `fal` are the backends that answer.
"""
