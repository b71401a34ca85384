"""The scorecard, the report page and blind rating."""
