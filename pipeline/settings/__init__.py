"""Settings, from the environment and a TOML file, validated once."""
