"""Code that the agent and the controller both run, so that they agree. It needs only Python 3.9 and NumPy."""
