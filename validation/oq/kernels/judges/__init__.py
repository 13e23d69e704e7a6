"""The judges, apart from the schemas, which need the agent's catalogue to expand a test into cases."""
