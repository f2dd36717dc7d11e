"""The published schemas, with no room for additions, and a record of which parts were met."""

import json
import pathlib
import re
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator as Validator  # type: ignore

Schema = dict[str, Any]
SUFFIX = ".schema.json"
NAMED_SUBSCHEMAS = ["$defs", "properties", "patternProperties"]
SUBSCHEMAS = ["items", "additionalProperties", "then", "else"]


def subschemas(schema: Schema, place: str) -> Iterator[tuple[str, Schema]]:
    yield place, schema
    children = [(f"{keyword}/{name}", child) for keyword in NAMED_SUBSCHEMAS
                for name, child in schema.get(keyword, {}).items()]
    children += [(keyword, schema[keyword]) for keyword in SUBSCHEMAS if keyword in schema]
    children += [(f"allOf/{index}", child) for index, child in enumerate(schema.get("allOf", []))]
    for name, child in children:
        yield from subschemas(child, f"{place}/{name}")


def listed_values(schema: Schema) -> list[str]:
    return list(schema.get("enum", schema.get("examples", [])))


def shape(value: Any) -> Any:
    """What the schemas can tell of a value. jsonschema is slow, and most lines are alike."""
    if isinstance(value, dict):
        return frozenset((key, shape(item)) for key, item in value.items())
    if isinstance(value, list):
        return len(value), frozenset(map(shape, value))
    return re.sub(r"^0x[0-9a-f]+$|[0-9]+", "0", value) if isinstance(value, str) else repr(
        value if isinstance(value, bool) else type(value))


class Schemas:
    def __init__(self, directory: pathlib.Path) -> None:
        self.files = {path.name.removesuffix(SUFFIX): json.loads(path.read_text())
                      for path in directory.glob(f"*{SUFFIX}")}
        # As one document, since jsonschema has no way to find files that all its versions share.
        self.bundle = {"$defs": self.files}
        self.parts = dict(subschemas(self.bundle, "#"))
        for place, schema in self.parts.items():
            schema.pop("$schema", None)
            if "$ref" in schema:
                file, pointer = schema["$ref"].split("#")
                schema["$ref"] = (
                    f"#/$defs/{file.removesuffix(SUFFIX) or place.split('/')[2]}{pointer}")
        self.met: set[tuple[int, str | None]] = set()
        self.shapes: set[Any] = set()

    def validate(self, name: str, value: Any) -> None:
        """As a script would, with the schema as it is published."""
        Validator(self.bundle | {"$ref": f"#/$defs/{name}"}).validate(value)

    def check(self, name: str, value: Any) -> None:
        """Also refuses a key or a listed value that the schema does not give."""
        if (name, shape(value)) not in self.shapes:
            self.validate(name, value)
            self.visit([self.files[name]], value, name)
            self.shapes.add((name, shape(value)))

    def applicable(self, schema: Schema, value: Any) -> Iterator[Schema]:
        yield schema
        others: list[Schema] = list(schema.get("allOf", []))
        if "$ref" in schema:
            others.append(self.parts[schema["$ref"]])
        if "if" in schema:
            branch = "then" if Validator(schema["if"]).is_valid(value) else "else"
            others += [schema[branch]] if branch in schema else []
        for other in others:
            yield from self.applicable(other, value)

    def visit(self, given: list[Schema], value: Any, path: str) -> None:
        schemas = [each for schema in given for each in self.applicable(schema, value)]
        for schema in schemas:
            self.met.add((id(schema), None))
            if isinstance(value, str) and listed_values(schema):
                assert value in listed_values(schema), f"{path}: '{value}' is not in the schema"
                self.met.add((id(schema), value))
        for item in value if isinstance(value, list) else ():
            self.visit([each["items"] for each in schemas if "items" in each], item, f"{path}[]")
        for key, item in value.items() if isinstance(value, dict) else ():
            described = [each for schema in schemas for each in self.of_key(schema, key)]
            assert described, f"{path}.{key} is not in the schema"
            self.visit(described, item, f"{path}.{key}")

    @staticmethod
    def of_key(schema: Schema, key: str) -> list[Schema]:
        found = [each for name, each in schema.get("properties", {}).items() if name == key]
        found += [each for pattern, each in schema.get("patternProperties", {}).items()
                  if re.search(pattern, key)]
        return found or list(filter(None, [schema.get("additionalProperties")]))

    def unmet(self, name: str) -> set[str]:
        """The keys, branches and listed values of one file that no checked output has had."""
        return {f"{place}={value}" if value else place
                for place, schema in subschemas(self.files[name], name)
                for value in [None, *listed_values(schema)]
                if (id(schema), value) not in self.met} - {"common"}
