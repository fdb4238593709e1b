"""Speed on a real broker: draining a topic, latency, memory and scaling out."""
