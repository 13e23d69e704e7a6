"""From a change to its impact assessment and requalification."""
