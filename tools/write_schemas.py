"""Regenerates schemas/json/ from the models. Run it with `python tools/dev.py schemas`."""

from design_loop.schemas import published

if __name__ == "__main__":
    published.FOLDER.mkdir(exist_ok=True)
    for name, text in published.generated().items():
        (published.FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
