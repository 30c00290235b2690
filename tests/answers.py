"""Checks the OpenAPI document, and every answer that the cluster tests got, against each other.

Usage: answers.py FILE, where FILE is what `EVERZONE_TEST_ANSWERS=FILE cargo test` wrote.
That every route has a success which fits the document is left to test_openapi.py.
"""

import json
import re
import sys

from jsonschema import Draft202012Validator
from openapi_spec_validator import validate


def find(document, method, path):
    """The route that serves a request, if any does. A path without parameters comes first."""
    for template in sorted(document["paths"], key=lambda it: it.count("{")):
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), path.partition("?")[0]):
            return f"{method} {template}", document["paths"][template].get(method.lower())
    return None, None


def faults(document, operation, exchange):
    def check(what, content, value):
        schema = {**content.get("schema", {}), "components": document["components"]}
        errors = Draft202012Validator(schema).iter_errors(value)
        return [f"{what}, at {error.json_path}: {error.message[:300]}" for error in errors]

    status, media = exchange["status"], exchange["media"].partition(";")[0]
    response = operation["responses"].get(str(status))
    if not response:
        return [f"{status} is not described; add `.fails({status}, …)` to the route"]
    content = response.get("content", {"": {}})
    if media not in content:
        return [f"{status} is not described as {media!r}"]
    found = check(f"the {status} answer", content[media], exchange["answer"])
    taken = operation.get("requestBody", {}).get("content", {}).get("application/json")
    if taken and status == 200 and exchange["sent"] is not None:
        found += check("a body that was accepted", taken, exchange["sent"])
    return found


def main(file):
    with open(file, encoding="utf-8") as lines:
        exchanges = [json.loads(line) for line in dict.fromkeys(lines)]
    document = next(it["answer"] for it in exchanges if it["route"] == "GET /openapi.json")
    validate(document)
    found, checked = set(), 0
    for exchange in exchanges:
        route, operation = find(document, *exchange["route"].split(" ", 1))
        if operation:
            checked += 1
            found.update(f"{route}: {it}" for it in faults(document, operation, exchange))
    print(f"{checked} answers checked")
    sys.exit("\n".join(sorted(found)) or None)


if __name__ == "__main__":
    main(sys.argv[1])
