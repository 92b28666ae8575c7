"""A Griffe extension that omits the members of public classes that only the library may call."""

import re

import griffe

_INTERNAL_MARKER = re.compile(r"\(internal\)|This (method|property) is internal")


class HideInternalMembers(griffe.Extension):
    def on_class_members(self, *, cls, **_):
        for name, member in list(cls.members.items()):
            docstring = None if member.is_alias else member.docstring
            if docstring and _INTERNAL_MARKER.search(docstring.value):
                cls.del_member(name)
