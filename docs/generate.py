"""Write config.schema.json, and the reference in settings.md, from the settings' classes."""

import json
from pathlib import Path

import yaml

from heatwave_econ.config.schema import json_schema
from heatwave_econ.sections.registry import FullSettings

PAGE = Path(__file__).with_name("settings.md")
SCHEMA = Path(__file__).parents[1] / "config.schema.json"
MARK = "<!-- `make docs` writes the rest of this page from the settings' docstrings. -->\n"
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def generated():
    """Give the text that each file should have."""
    schema = json_schema(FullSettings)
    by_hand = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    reference = Reference(schema["$defs"])
    return {
        SCHEMA: json.dumps(schema, indent=2) + "\n",
        PAGE: by_hand + MARK + "\n".join(reference.section(schema, "")) + "\n",
    }


class Reference:
    """Each group has a section. A key that several groups share is explained in the first."""

    def __init__(self, groups):
        self.groups = groups
        self.shown = [groups["Variant"]]
        self.explained = set()

    def section(self, group, path, description=""):
        keys, title = dict(group["properties"]), f"`{path}`" if path else "Top level"
        for tag in [key for key in ("source", "kind") if key in keys]:
            title += f" with `{tag}: {keys[tag]['const']}`"
            description = keys.pop(tag)["description"]

        entries, shared, below = [], [], []
        for key, entry in keys.items():
            forms = self.forms(entry)
            is_section = "$ref" in entry and "properties" in forms[0][1] and key != "settings"
            if (key, entry["description"]) in self.explained:
                shared.append(f"`{key}`{_hint(entry, [])}")
            elif not is_section:
                entries.append(f"- `{key}`{_hint(entry, forms)}: {entry['description']}")
            self.explained.add((key, entry["description"]))
            for suffix, form in forms:
                is_new = not any(form is seen for seen in self.shown)
                if "properties" in form and is_new and key != "dataset_defaults":
                    self.shown.append(form)
                    opening = entry["description"] if is_section else ""
                    below.append((form, f"{path}.{key}{suffix}".lstrip("."), opening))

        if shared:
            description += f" As above: {', '.join(shared)}."
        paragraphs = [f"## {title}", description.strip(), "\n".join(entries)]
        yield from (f"\n{paragraph}" for paragraph in paragraphs if paragraph)
        for arguments in below:
            yield from self.section(*arguments)

    def forms(self, schema, suffix=""):
        """List the forms that a value may take, looking inside lists and named entries."""
        if "$ref" in schema:
            return self.forms(self.groups[schema["$ref"].rpartition("/")[2]], suffix)
        if "anyOf" in schema:
            return [form for choice in schema["anyOf"] for form in self.forms(choice, suffix)]
        if isinstance(entries := schema.get("additionalProperties"), dict):
            return self.forms(entries, f"{suffix}.NAME")
        return [(suffix, schema)]


def _hint(entry, forms):
    """Give a key's default in bold, and then its other choices or its range."""
    default, words = entry.get("default"), []
    if default not in (None, [], {}):
        written = yaml.safe_dump([default], default_flow_style=True, width=200).strip()[1:-1]
        words.append(f"**{written.strip("'")}**")
    listed = default if isinstance(default, list) else [default]
    for form in [form for suffix, form in forms if not suffix]:
        choices = form.get("enum", [form["const"]] if "const" in form else [])
        words += [f"`{choice}`" for choice in choices if choice not in listed]
        if "minimum" in form and "maximum" in form:
            words.append(f"{form['minimum']}…{form['maximum']}")
        else:
            words += [f"{sign}{form[key]}" for key, sign in _BOUNDS.items() if key in form]
    return f" ({', '.join(dict.fromkeys(words))})" if words else ""


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
