"""Kafka in and out: batches to the agents, and their outputs to the topics."""
