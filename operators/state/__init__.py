"""What the add-on holds while Blender is open. Operators change it, and panels only read it.

- `preferences`: the provider and the limits, saved with Blender's preferences.
- `properties`: the sidebar's settings, saved with the scene.
- `display`: what is selected and compared, and what a dialog holds.
- `ui_state` and `check_results`: the run and the checks that the sidebar shows, which are not saved.
- `run_settings`: which limits and scope switches were changed while a run was stopped.
- `jobs`: what the sidebar knows about each job.
- `thumbnails` and `overlay_images`: caches of loaded images.
"""
