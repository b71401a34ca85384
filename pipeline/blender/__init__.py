"""Commands, transactions and capture: the only code that changes Blender data."""
