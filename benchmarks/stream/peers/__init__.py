"""The same job on other stacks. Each runs as a process of its own and imports nothing of deciban.

Where the jobs differ, the peer has the lighter one: it keeps no journal (its labels carry their
event), gives no reasons, serves no metrics, and holds its state only in memory.
"""
