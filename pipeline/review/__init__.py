"""The review page: a queue of alerts and audit samples, labelled with one key each."""
