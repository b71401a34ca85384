"""What the user chooses about an export."""

from dataclasses import dataclass

from ....schemas.assembly import Base


@dataclass(frozen=True)
class ExportOptions:
    base: Base = "fixed"
    """A fixed base is anchored to the world; a free one needs a floor."""
    failed_checks: tuple[str, ...] = ()
    """The checks that the user exports in spite of. Every file then says so."""

    @property
    def warning(self) -> str | None:
        count = len(self.failed_checks)
        return f"Exported although {count} of its checks failed: see checks.json." if count else None
