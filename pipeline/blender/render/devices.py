"""Hands the user's Cycles devices to the render worker, which starts from factory settings."""

from typing import Any

import bpy


def _preferences() -> Any:
    preferences: Any = bpy.context.preferences
    addon = preferences.addons.get("cycles")
    return addon and addon.preferences


def chosen() -> dict[str, Any]:
    cycles = _preferences()
    if not cycles or cycles.compute_device_type in ("", "NONE"):
        return {}
    return {
        "type": cycles.compute_device_type,
        "devices": [device.id for device in cycles.devices if device.use],
    }


def use(choice: dict[str, Any]) -> None:
    if choice:
        cycles = _preferences()
        cycles.compute_device_type = choice["type"]
        cycles.refresh_devices()
        for device in cycles.devices:
            device.use = device.id in choice["devices"]
