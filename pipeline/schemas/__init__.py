"""JSON Schemas and an AsyncAPI description, generated from the record types and the settings."""
