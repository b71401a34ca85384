"""Writers of USD, URDF and MJCF, all from one asset. No bpy."""
