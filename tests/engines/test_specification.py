"""What no Elasticsearch here can run, checked against Elastic's API specification.

Its zip lacks the module with the token filters. Its Java client is generated from the specification.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from dcmrm.engine.dialect import Dialect
from pictag.node.configuration import Layout
from pictag.node.local import LocalNode
from pictag.store.schema import PARTS, IndexSettings, index_body
from tests.support import engines

JARS = {
    "co.elastic.clients:elasticsearch-java:9.5.3:jar": (
        "dcc09e904fbf8fd720607228ab3de712f7fbb2b2422b9e28f28ccdda498cbb5b"
    ),
    "jakarta.json:jakarta.json-api:2.1.3:jar": (
        "bc934142805ea1d794f1440563965a3861a2a9fb7414ecd3fe44f26500734414"
    ),
    "org.eclipse.parsson:parsson:1.1.9:jar": (
        "03dc4dc834a928730d52a50952de0f30c35e0daf048889132be19ee1e5053a6c"
    ),
}


def verdicts(home, bodies):
    try:
        jars = [str(engines.fetch(*jar, home)) for jar in JARS.items()]
    except engines.UnavailableError as error:
        pytest.skip(str(error))
    java = Layout(LocalNode(home).install().parent).java
    source = Path(__file__).with_name("CheckIndexBodies.java")
    return subprocess.run(
        [java, *engines.QUICK_JAVA, "-cp", os.pathsep.join(jars), source],
        input="\n".join(bodies),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.splitlines()


def test_index_bodies_for_a_full_elasticsearch_meet_the_specification(home):
    settings = IndexSettings("siglip", "recipe", 768, "cosine", forms={"geese": "goose"})
    bodies = [json.dumps(index_body("photos", part, settings, Dialect())) for part in PARTS]
    misspelt = bodies[0].replace('"rules"', '"rule"')

    *results, control = verdicts(home, [*bodies, misspelt])

    assert results == ["valid"] * len(PARTS)
    assert "Unknown field 'rule'" in control
