"""The built asset, which Blender, the checks and the exporters read, and the steps that build it."""
