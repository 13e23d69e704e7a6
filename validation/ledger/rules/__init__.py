"""What makes an entry valid. The same code refuses an action and, later, judges its record.

Each rule sees the state as the entry's ancestors left it, raises RefusedError before it changes
anything, and returns the topics on which the entry overrules parallel ones.
"""
