"""The asset job: turn a product photo into an articulated asset for simulators."""
