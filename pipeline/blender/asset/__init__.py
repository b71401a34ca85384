"""Assets in Blender: reading meshes, building the rig, rendering it."""
