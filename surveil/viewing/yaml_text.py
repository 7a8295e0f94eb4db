"""Changing values in a YAML text at the places where PyYAML found them, so that every other character stays.

Loading and dumping again, even with a library that keeps comments, moves or drops those beside a list that changes.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

Keys = Sequence[str | int]


class _Composer(yaml.SafeLoader):
    """An alias is a value at its own place, and not its anchor's."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            event = self.get_event()
            return yaml.ScalarNode("alias", event.anchor, event.start_mark, event.end_mark)
        return super().compose_node(parent, index)


class YamlText:
    """`keys` lead from the top, through mappings by name and lists by place. New values are written on one line."""

    def __init__(self, text: str) -> None:
        self.text = text if text.endswith("\n") else text + "\n"

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, and make the mappings on the way to it."""
        parent, node = self._find(keys[:-1]), self._find(keys)
        if node:
            self._overwrite(node, parent, _flow(value))
        elif isinstance(parent, yaml.MappingNode) and parent.value:
            self._extend(parent, f"{keys[-1]}: {_flow(value)}")
        elif len(keys) == 1 and not parent:
            self.text += f"{keys[0]}: {_flow(value)}\n"
        else:
            self.put(keys[:-1], {keys[-1]: value})

    def append(self, keys: Keys, value: Any, spread: bool = False) -> None:
        """Add to a list, or begin one. To `spread` a mapping gives each of its keys a line, where there is room."""
        if not self._find(keys):
            self.put(keys, [])
        parent, node = self._find(keys[:-1]), self._find(keys)
        assert node and isinstance(parent, yaml.MappingNode)
        item = "- " + ("\n  ".join(f"{key}: {_flow(part)}" for key, part in value.items()) if spread else _flow(value))
        if isinstance(node, yaml.SequenceNode) and node.value:
            self._extend(node, _flow(value) if node.flow_style else item)
        elif parent.flow_style:
            self.put(keys, [value])
        else:
            self._insert_line(_end(node), parent.value[0][0].start_mark.column + 2, item)
            self._splice(len(self.text[: _start(node)].rstrip(" ")), _end(node), "")

    def update_list(self, keys: Keys, old: list[Any], new: list[Any]) -> None:
        """Make a list that reads as `old` read as `new`. Items that are not touched keep their form."""
        node = self._find(keys)
        if not isinstance(node, yaml.SequenceNode) or not node.value:  # `old` was inherited, or is empty
            self.put(keys, old := [])
        elif not new or (node.flow_style and len(new) < len(old)):
            return self.put(keys, new)
        old = list(old)
        while len(old) > len(new):
            place = min(range(len(old)), key=lambda i: max(_likeness(old[i], item) for item in new))
            self._remove([*keys, place])
            del old[place]
        for place, (before, after) in enumerate(zip(old, new, strict=False)):
            if isinstance(after, dict) and isinstance(self._find([*keys, place]), yaml.MappingNode):
                for key in (key for key in after if after[key] != before[key]):
                    self.put([*keys, place, key], after[key])
            elif before != after:
                self.put([*keys, place], after)
        for item in new[len(old) :]:
            self.append(keys, item)

    def is_mapping(self, keys: Keys) -> bool:
        return isinstance(self._find(keys), yaml.MappingNode)

    def _find(self, keys: Keys) -> yaml.Node | None:
        node = yaml.compose(self.text, _Composer)
        if isinstance(node, yaml.ScalarNode) and not node.value:  # a bare ---
            return None
        for key in keys:
            if isinstance(node, yaml.MappingNode):
                node = next((value for name, value in node.value if name.value == key), None)
            else:
                node = node.value[key] if isinstance(node, yaml.SequenceNode) else None
        return node

    def _overwrite(self, node: yaml.Node, parent: yaml.Node | None, text: str) -> None:
        start = _start(node)
        if _is_block(node) and isinstance(parent, yaml.MappingNode):  # it moves up beside its key
            start = next(key for key, value in parent.value if _start(value) == start).end_mark.index
            text = f": {text}"
        self._splice(start, _end(node), f" {text}" if start == _end(node) else text)

    def _extend(self, node: yaml.CollectionNode, text: str) -> None:
        mapping = isinstance(node, yaml.MappingNode)
        end = _end(node.value[-1][1] if mapping else node.value[-1])
        if node.flow_style:
            self._splice(end, end, f", {text}")
        else:
            first = _start(node.value[0][0]) if mapping else self._dash(node.value[0])
            self._insert_line(end, first - self._line_start(first), text)

    def _remove(self, keys: Keys) -> None:
        node = self._find(keys)
        assert node
        start = self._dash(node)
        if self.text[_end(node)] == "\n":
            start = self._line_start(start) - 1
        self._splice(start, _end(node), "")

    def _dash(self, item: yaml.Node) -> int:
        dashes = (_start(token) for token in self._tokens() if isinstance(token, yaml.BlockEntryToken))
        return max(dash for dash in dashes if dash < _start(item))

    def _tokens(self) -> Iterator[Any]:
        return yaml.scan(self.text)

    def _line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1

    def _insert_line(self, after: int, indent: int, text: str) -> None:
        end = self.text.index("\n", after)
        self.text = self.text[:end] + f"\n{text}".replace("\n", "\n" + " " * indent) + self.text[end:]

    def _splice(self, start: int, stop: int, text: str) -> None:
        """The comments within what is replaced go on lines of their own, after it."""
        blanked = list(self.text)
        for token in self._tokens():
            first, last = token.start_mark.index, token.end_mark.index
            blanked[first:last] = " " * (last - first)
        comments = re.findall("#.*", "".join(blanked[start:stop]))
        line = self.text[self._line_start(start) :]
        self.text = self.text[:start] + text + self.text[stop:]
        for comment in reversed(comments):
            self._insert_line(start + len(text), len(line) - len(line.lstrip(" ")), comment)


def _likeness(old: Any, new: Any) -> int:
    return sum(old[key] == new[key] for key in new) if isinstance(new, dict) else old == new


def _is_block(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _start(node: Any) -> int:
    return node.start_mark.index


def _end(node: Any) -> int:
    """A block's own end lies past the comments that follow it."""
    while _is_block(node):
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return node.end_mark.index


def _flow(value: Any) -> str:
    text = yaml.safe_dump([value], default_flow_style=True, width=float("inf"), allow_unicode=True, sort_keys=False)
    return text.strip()[1:-1]
