"""The command line, shared by `design-loop` and `blender --command design_loop`."""
