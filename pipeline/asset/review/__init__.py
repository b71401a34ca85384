"""The parts review, in which the user corrects an asset's parts before they are built.

The parts are shown as proxies (a box for each part, an arrow for each joint) in a temporary scene.

- `parts_file` opens that scene from `parts.json`, and writes the edits back.
- `review_scene` makes and removes the scene, and `tags` marks what belongs to it.
- `proxies` keeps the parts and their proxies in step, and `proxy_shapes` models the proxies.
- `editing` holds the edits themselves, as functions on `Parts`.
- `corners` guides the user through clicking corners on the photo, and `refit` fits the parts to them.

The operators and panels are in `operators/parts_review/`.
"""
