"""The functions that a program can call. Each is plain NumPy, and knows neither Blender nor the sandbox."""
