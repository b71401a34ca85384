"""What the sidebar keeps in a run's folder."""

from .base import Model


class SidebarSnapshot(Model):
    """`sidebar.json`: the sidebar's limits and scope when it last started the run.

    They tell which of those the user has changed since. The run itself never reads them.
    """

    settings: dict[str, bool | int | float | None] = {}
