"""Who answers a request. `registry` describes each provider, `readiness` checks one before a run, and each
other module is the backend of one protocol."""
