"""Scene programs: merging their text, running them in the sandbox, and compiling them to commands."""
