"""Downloads the servers that come as jars, so that parallel tests do not race to."""

from tests.servers.kafka import jars
from tests.servers.registry import runner

if __name__ == "__main__":
    # Tests that break a broker start their own, whether or not Docker answers.
    print(jars(), runner(), sep="\n")
