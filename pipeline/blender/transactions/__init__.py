"""Changing a scene so that every change is allowed, recorded and reversible.

- `execution` applies a transaction whole or not at all, and rewinds committed ones. Start there.
- `edit` is what each command's handler works with.
- `guard` checks permissions, with `dependencies`; `geometry_limits`, `graph_size` and `scatter_limits`
  check sizes.
- `prepared` makes slow data ahead of a transaction, and `deferred` leaves slow work until after it.
- `properties` lists what can be set, and `property_ref` reads and writes one such value.
- `journal` is the undo log. `recording` writes it down, `archive` keeps what was deleted, and `stable_ids`
  follows renames.
- `revisions` notices the user's own edits.
"""
