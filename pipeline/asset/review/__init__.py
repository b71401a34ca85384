"""The user's review of an asset's parts."""
